#pragma once

#include <reprise/graph/snapshot.hpp>

#include <span>
#include <vector>

namespace reprise::graph::force {

/// The arcs that a layout follows.
inline constexpr View kView{Orientation::both};

/// What a layout must know of a graph's shape before it starts.
struct Survey {
  explicit Survey(const Graph& graph);

  [[nodiscard]] std::size_t component_count() const noexcept { return starts.size() - 1; }
  [[nodiscard]] std::span<const u32> component(std::size_t index) const {
    return std::span(nodes).subspan(starts[index], starts[index + 1] - starts[index]);
  }

  /// Component after component, each in the order of a search.
  std::vector<u32> nodes;
  std::vector<u32> starts{0};
  /// The component with most nodes, its size, and an estimate of its diameter. All are zero if there is no node.
  std::size_t largest = 0;
  u32 largest_nodes = 0;
  u64 largest_arcs = 0;
  u32 diameter = 0;
};

/// Breadth first: appends each node that `source` reaches to `reached`, and sets its `hops`, which were `kNone`.
void search(const Graph& graph, u32 source, std::vector<u32>& hops, std::vector<u32>& reached);

}  // namespace reprise::graph::force
