#include <algorithm>

#include "graph/io/formats.hpp"
#include "graph/io/lookalikes.hpp"
#include "graph/io/table/other_shapes.hpp"

namespace reprise::graph {
namespace {

constexpr std::size_t kLongestTuple = 64;

bool starts_with_a_tuple(std::span<const Text> words) {
  return is_cut_tuple(words.front()) &&
         std::ranges::any_of(words.first(std::min(words.size(), kLongestTuple)),
                             [](Text word) { return word.find_first_of(")]") != Text::npos; });
}

// That of the first of `words`, which go on to the line's end. Any word would pass for a node.
u32 first_node(std::span<const Text> words, NodeIds& ids, const TextFile& file) {
  const Text word = words.front();
  const u32 known = ids.size();
  const u32 node = ids.intern(word);
  if (node != known) return node;
  if (word == "{}" || word.starts_with("{'")) {
    file.refuse_line("a node and its neighbours, without attributes", "write it as an edge list, or as GraphML");
  }
  if (starts_with_a_tuple(words) || (word.starts_with('"') && !word.ends_with('"'))) {
    file.refuse_line("ids without blanks in them", "write it as TSV, or as GraphML");
  }
  return node;
}

}  // namespace

Graph read_adjacency_list(TextFile& file, const ReadOptions& options) {
  EdgeSet set{.direction = options.direction.value_or(Direction::directed), .ids = NodeIds()};
  for (std::vector<Text> words; file.next_words(words, "#%");) {
    words.erase(std::ranges::find_if(words, [](Text word) { return word.starts_with('#'); }), words.end());
    const u32 source = first_node(words, *set.ids, file);
    if (set.edges.empty() && words.size() > 1 &&
        (words[0].ends_with(':') || words[0].ends_with(',') || words[1] == ":")) {
      file.refuse_line("only blanks between the ids");
    }
    for (std::size_t index = 1; index < words.size(); ++index)
      set.edges.push_back({source, first_node(std::span(words).subspan(index), *set.ids, file)});
  }
  set.node_count = set.ids->size();
  if (set.node_count == 0) file.refuse_line("a node");
  for (u32 node = 0; set.edges.empty() && node < set.node_count; ++node) {
    if (const Text id = (*set.ids)[node]; id.find_first_of(",;") != Text::npos) {
      throw file.errors().at(0, "blanks between the ids", excerpt(id) + ", and no edge");
    }
  }
  warn_of_lookalikes(*set.ids, file.errors(), options);
  return make_graph(std::move(set));
}

}  // namespace reprise::graph
