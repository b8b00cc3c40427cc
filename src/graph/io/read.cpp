#include <reprise/graph/read.hpp>

#include "graph/io/edge_list.hpp"

namespace reprise::graph {

Graph read(const std::string& path, const ReadOptions& options) {
  LineReader lines(path);
  EdgeSet state = read_edge_list(lines);
  state.direction = options.direction.value_or(state.direction);
  return make_graph(std::move(state));
}

}  // namespace reprise::graph
