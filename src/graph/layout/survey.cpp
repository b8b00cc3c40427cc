#include "graph/layout/survey.hpp"

#include <algorithm>

namespace reprise::graph::force {

void search(const Graph& graph, u32 source, std::vector<u32>& hops, std::vector<u32>& reached) {
  const std::span<const u32> offsets = graph.array(Array::offsets, kView);
  const std::span<const u32> neighbours = graph.array(Array::neighbours, kView);
  hops[source] = 0;
  reached.push_back(source);
  for (std::size_t next = reached.size() - 1; next < reached.size(); ++next) {
    const u32 node = reached[next];
    for (const u32 other : neighbours.subspan(offsets[node], offsets[node + 1] - offsets[node])) {
      if (hops[other] != kNone) continue;
      hops[other] = hops[node] + 1;
      reached.push_back(other);
    }
  }
}

Survey::Survey(const Graph& graph) {
  if (graph.node_count() == 0) return;
  std::vector<u32> hops(graph.node_count(), kNone);
  for (u32 node = 0; node < graph.node_count(); ++node) {
    if (hops[node] != kNone) continue;
    search(graph, node, hops, nodes);
    starts.push_back(static_cast<u32>(nodes.size()));
    if (component(component_count() - 1).size() > component(largest).size()) largest = component_count() - 1;
  }
  const std::span<const u32> offsets = graph.array(Array::offsets, kView);
  largest_nodes = static_cast<u32>(component(largest).size());
  for (const u32 node : component(largest)) largest_arcs += offsets[node + 1] - offsets[node];
  // The node that a search reaches last is nearly always at one end of a longest path.
  std::ranges::fill(hops, kNone);
  std::vector<u32> reached;
  search(graph, component(largest).back(), hops, reached);
  diameter = hops[reached.back()];
}

}  // namespace reprise::graph::force
