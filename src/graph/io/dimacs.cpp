#include "graph/io/formats.hpp"
#include "graph/io/numbered_edges.hpp"

namespace reprise::graph {

Graph read_dimacs(TextFile& file, const ReadOptions& options) {
  constexpr Text kComments = "cC";
  std::vector<Text> words;
  if (!file.next_words(words, kComments) || words.size() != 4 || !is_one_of(words[0], {"p"})) {
    file.refuse_line("a line such as \"p sp 6 8\"", "if this is not DIMACS, name the format with --format");
  }
  const bool has_arcs = is_one_of(words[1], {"sp", "max", "asn"});
  if (!has_arcs && !is_one_of(words[1], {"edge", "edges", "col"}))
    file.refuse_line("the problem sp, max, asn, edge or col");
  NumberedEdges edges(file, options, words[2], words[3]);
  while (file.next_words(words, kComments)) {
    // These say something about a node: that it is the source of a flow, or where it is drawn.
    if (is_one_of(words[0], {"n", "v", "d", "x"})) continue;
    if (!is_one_of(words[0], {has_arcs ? "a" : "e"}) || words.size() < (has_arcs ? 4 : 3) || words.size() > 4) {
      file.refuse_line(has_arcs ? "\"a\", two nodes and a weight" : "\"e\", two nodes and perhaps a weight");
    }
    edges.add({edges.node(words[1]), edges.node(words[2])}, words.size() == 4 ? words[3] : Text());
  }
  // Some of the colouring problems count each edge from both its ends.
  const u64 count = edges.set().edges.size();
  if (count != edges.declared_edges() && (has_arcs || 2 * count != edges.declared_edges())) edges.refuse_count(count);
  return std::move(edges).finish(options.direction.value_or(has_arcs ? Direction::directed : Direction::undirected));
}

}  // namespace reprise::graph
