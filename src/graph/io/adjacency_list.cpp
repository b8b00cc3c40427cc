#include <algorithm>

#include "graph/io/formats.hpp"
#include "graph/io/lookalikes.hpp"

namespace reprise::graph {

Graph read_adjacency_list(TextFile& file, const ReadOptions& options) {
  EdgeSet set{.direction = options.direction.value_or(Direction::directed), .ids = NodeIds()};
  for (std::vector<Text> words; file.next_words(words, "#%");) {
    words.erase(std::ranges::find_if(words, [](Text word) { return word.starts_with('#'); }), words.end());
    const u32 source = set.ids->intern(words.front());
    for (const Text target : std::span(words).subspan(1)) set.edges.push_back({source, set.ids->intern(target)});
  }
  set.node_count = set.ids->size();
  if (set.node_count == 0) file.refuse_line("a node");
  warn_of_lookalikes(*set.ids, file.errors(), options);
  return make_graph(std::move(set));
}

}  // namespace reprise::graph
