#pragma once

#include <array>
#include <deque>

#include "tensor/planning/cluster.hpp"

namespace reprise::lazy {

/// One launch, or one call of a library.
struct Task {
  /// The node in whose place it runs, which is the last that it has.
  u32 position = 0;
  /// The op that a library or a user's kernel does, if any.
  const Node* library = nullptr;
  /// A fused kernel, or the epilogue of a product.
  std::optional<Cluster> body = {};
  /// What computes each operand of a product from what is in memory.
  std::array<std::optional<Cluster>, 2> prologues = {};
};

/// The tasks that do what the graph's nodes do, in order. They refer to it.
std::deque<Task> fuse(const Graph& graph, bool may_fuse);

}  // namespace reprise::lazy
