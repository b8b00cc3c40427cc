#include <fmt/core.h>
#include <reprise/graph.hpp>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "graph/graph_state.hpp"

namespace reprise::graph {
namespace {

Error past_the_end(std::string_view call, std::string argument, u64 count, u64 received) {
  return detail::bad_argument(call, std::move(argument), fmt::format("less than {}", count), std::to_string(received));
}

}  // namespace

Graph Graph::from_edges(u32 node_count, std::vector<Edge> edges, Direction direction) {
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const u32 end = std::max(edges[index].source, edges[index].target);
    if (end >= node_count) throw past_the_end("from_edges", fmt::format("the ends of edge {}", index), node_count, end);
  }
  return Graph(std::make_shared<const detail::GraphState>(
      detail::GraphState{.node_count = node_count, .direction = direction, .edges = std::move(edges)}));
}

u32 Graph::node_count() const noexcept { return state_->node_count; }
u64 Graph::edge_count() const noexcept { return state_->edges.size(); }
bool Graph::is_directed() const noexcept { return state_->direction == Direction::directed; }

Edge Graph::edge(u64 index) const {
  if (index >= edge_count()) throw past_the_end("edge", "`index`", edge_count(), index);
  return state_->edges[index];
}

std::string Graph::id(u32 node) const {
  if (node >= node_count()) throw past_the_end("id", "`node`", node_count(), node);
  return state_->ids ? std::string((*state_->ids)[node]) : std::to_string(node);
}

std::optional<u32> Graph::find(std::string_view id) const {
  if (state_->ids) return state_->ids->find(id);
  u32 node = 0;
  std::from_chars(id.data(), id.data() + id.size(), node);
  return node < node_count() && id == std::to_string(node) ? std::optional(node) : std::nullopt;
}

}  // namespace reprise::graph
