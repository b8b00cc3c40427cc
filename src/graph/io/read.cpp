#include <reprise/graph.hpp>

#include "base/handles.hpp"
#include "graph/io/edge_list.hpp"

namespace reprise::graph {

Graph read(const std::string& path, const ReadOptions& options) {
  LineReader lines(path);
  detail::GraphState state = read_edge_list(lines);
  state.direction = options.direction.value_or(state.direction);
  return detail::Handles::make<Graph>(std::make_shared<const detail::GraphState>(std::move(state)));
}

}  // namespace reprise::graph
