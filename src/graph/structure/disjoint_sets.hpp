#pragma once

// Sets of nodes that kernels merge at once. A parent is never greater than its child, so a set's root is its least node
// in whatever order the merges happen.

#include <reprise/kernel.hpp>
#include <reprise/stream.hpp>

namespace reprise::graph {

/// In a kernel: merges the sets of two nodes.
void unite(const Span<u32>& parents, const Val<u32>& a, const Val<u32>& b);

struct DisjointSets {
  /// Both arrays are unwritten.
  DisjointSets(const Stream& stream, u32 node_count);

  /// Makes each node a set of its own.
  void separate(const Stream& stream) const;
  /// Brings `roots` up to date with the merges so far.
  void find_roots(const Stream& stream) const;

  Buffer<u32> parents;
  /// For each node an ancestor, which merges leave alone. So a kernel that merges can read it without atomics.
  Buffer<u32> roots;
};

/// How many nodes are their own element of `roots`. It waits for the device.
u32 count_roots(const Stream& stream, const Buffer<const u32>& roots);

}  // namespace reprise::graph
