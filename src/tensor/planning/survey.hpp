#pragma once

#include "tensor/planning/graph.hpp"

namespace reprise::lazy {

/// What the fuser, which goes from the last node to the first, must know of the nodes that it has yet to visit.
class Survey {
 public:
  Survey(const Graph& graph, bool has_dots);

  /// Whether a node writes a result of this segment in place.
  [[nodiscard]] bool is_written(u32 slot) const { return !writes_[slot].empty(); }
  /// Whether something that `node` reads is written between its place and `position`.
  [[nodiscard]] bool is_overtaken(const Node& node, u32 position) const;
  /// Whether it is a reduction or a product, or elementwise work on one.
  [[nodiscard]] bool follows_kernel(const Node& node) const { return follows_kernel_[node.output().region.slot]; }
  /// Whether it is elementwise, and reads each element of a product that can become dots, which nothing else sees.
  [[nodiscard]] bool can_take_dots(const Node& node) const;

 private:
  const Graph& graph_;
  // For each array, the nodes that write it in place. Exposed arrays may overlap, so they share one list.
  std::vector<std::vector<u32>> writes_;
  std::vector<u32> exposed_writes_;
  std::vector<bool> follows_kernel_;
  std::vector<bool> is_dots_;
  std::vector<u32> uses_;
};

}  // namespace reprise::lazy
