#pragma once

// A product of a vector and a matrix as terms of the work that reads it, so that it needs no kernel of its own.

#include "tensor/planning/fuser.hpp"

namespace reprise::lazy {

/// The elements of `type` in one wide load.
u32 dot_lanes(ScalarType type);

/// A group of this many holds a vector, in at most this many wide loads for each invocation.
inline constexpr i64 kLargestDotGroup = 256;
inline constexpr i64 kMostDotTurns = 8;

struct VectorProduct {
  /// Nothing unless `node` is a product of floats, whose matrix is an input of the segment with aligned rows that run
  /// along the vector.
  static std::optional<VectorProduct> of(const Graph& graph, const Node& node);

  [[nodiscard]] bool can_join(const Task& task) const;
  /// Replaces `loads` of the product, in the task's body, by dots.
  void join(Task& task, std::span<const u32> loads, u32 order) const;

  const Use* vector;
  const Use* matrix;
  Size length;
  Size vector_stride;
  Size row_stride;
};

/// An axis of size 2 on whose second side some terms only change places, as the features of a rotation do.
struct Pairing {
  std::size_t axis;
  /// For each term, the position among them of the one whose place on the first side it has on the second.
  std::vector<u32> twins;
};

std::optional<Pairing> find_pairing(const Cluster& cluster, std::span<const u32> terms);

/// How many dots a kernel would compute for those loads of a product, in the segment that is being planned.
i64 count_dots(const Cluster& cluster, std::span<const u32> loads);

/// Makes one task of neighbours with dots of one vector, and of the task that makes it if that is cheap to repeat.
void merge_dot_tasks(const Graph& graph, std::deque<Task>& tasks);

}  // namespace reprise::lazy
