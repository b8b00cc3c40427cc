#pragma once

#include <span>
#include <vector>

#include "graph/run/run.hpp"

namespace reprise::graph::force {

/// The arcs that a layout follows.
inline constexpr View kView{Orientation::both};

/// The host looks at the stop token each time it has dealt with this many nodes.
inline constexpr u32 kNodesBetweenChecks = 4096;

/// What a layout must know of a graph's shape before it starts.
struct Survey {
  explicit Survey(const Run& run);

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

/// Breadth-first searches, each in a component of its own. They throw what `Run::check` does.
class Searches {
 public:
  explicit Searches(const Run& run);

  [[nodiscard]] bool has_reached(u32 node) const { return is_reached_[node]; }
  /// If the component's size is given, the search ends as soon as it has found that many nodes.
  void run(u32 source, std::size_t component_size = kNone);

  /// For each node that was reached, from its search's source.
  std::vector<u32> hops;
  /// In the order in which they were found.
  std::vector<u32> reached;

 private:
  const Run& run_;
  std::span<const u32> offsets_;
  std::span<const u32> neighbours_;
  // Every arc looks here, and bits stay in the cache where `hops` would not.
  std::vector<bool> is_reached_;
};

}  // namespace reprise::graph::force
