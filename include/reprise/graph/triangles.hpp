#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The result of `triangles`.
struct Triangles {
  /// For each node, the triangles that it is in.
  Values<u64> counts;
  /// Each triangle once.
  u64 total = 0;
};

/// The triangles that are left without directions, self-loops and parallel edges. Throws `too_large` past the limits.
Triangles triangles(const Stream& stream, const Graph& graph, const RunOptions& run = {});

/// Only `Triangles::total`, which takes less time.
u64 triangle_count(const Stream& stream, const Graph& graph, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
