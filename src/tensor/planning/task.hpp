#pragma once

#include <array>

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
  /// If the body has dots: what computes their vector, which is its term `vector_term`.
  std::optional<Cluster> vector = {};
  u32 vector_term = 0;
  /// More bodies with dots of that vector. None reads or writes what another writes.
  std::vector<Cluster> siblings = {};
};

/// The `Term::order` of what a node computes. The odd number after it is for other names of that.
inline u32 order_of(const Graph& graph, const Node& node) { return 2 * (graph.position_of(node) + 1); }

/// The first and the last of the segment's ops that the task has a hand in.
std::pair<u32, u32> ops_of(const Graph& graph, const Task& task);

/// Visits each array that the task has in memory.
void for_each_array(const Task& task, detail::FunctionRef<void(u32 slot, bool is_written)> visit);

}  // namespace reprise::lazy
