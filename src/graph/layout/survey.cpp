#include "graph/layout/survey.hpp"

#include <utility>

namespace reprise::graph::force {

Searches::Searches(const Run& run)
    : hops(run.graph().node_count()),
      run_(run),
      offsets_(run.graph().array(Array::offsets, kView)),
      neighbours_(run.graph().array(Array::neighbours, kView)),
      is_reached_(hops.size()) {
  reached.reserve(hops.size());
}

void Searches::run(u32 source, std::size_t component_size) {
  // The queue tells which rows come next, so their cache misses can overlap.
  constexpr std::size_t kAhead = 8;
  const std::size_t first = reached.size();
  const auto reach = [&](u32 node, u32 level) {
    is_reached_[node] = true;
    hops[node] = level;
    reached.push_back(node);
  };
  reach(source, 0);
  std::size_t level_end = first;
  u32 level = 0;
  for (std::size_t next = first; next < reached.size() && reached.size() - first < component_size; ++next) {
    if (next % kNodesBetweenChecks == 0) run_.check();
    if (next == level_end) {
      level_end = reached.size();
      ++level;
    }
    if (next + 2 * kAhead < reached.size()) {
      __builtin_prefetch(&offsets_[reached[next + 2 * kAhead]]);
      __builtin_prefetch(&neighbours_[offsets_[reached[next + kAhead]]]);
    }
    const u32 node = reached[next];
    for (const u32 other : neighbours_.subspan(offsets_[node], offsets_[node + 1] - offsets_[node])) {
      if (!is_reached_[other]) reach(other, level);
    }
  }
}

Survey::Survey(const Run& run) {
  const Graph& graph = run.graph();
  if (graph.node_count() == 0) return;
  Searches all(run);
  for (u32 node = 0; node < graph.node_count(); ++node) {
    if (all.has_reached(node)) continue;
    all.run(node, graph.node_count() - all.reached.size());
    const auto size = static_cast<u32>(all.reached.size() - starts.back());
    if (size > largest_nodes) {
      largest = component_count();
      largest_nodes = size;
    }
    starts.push_back(starts.back() + size);
  }
  nodes = std::move(all.reached);
  const std::span<const u32> offsets = graph.array(Array::offsets, kView);
  for (const u32 node : component(largest)) largest_arcs += offsets[node + 1] - offsets[node];
  // The node that a search reaches last is nearly always at one end of a longest path.
  Searches back(run);
  back.run(component(largest).back(), largest_nodes);
  diameter = back.hops[back.reached.back()];
}

}  // namespace reprise::graph::force
