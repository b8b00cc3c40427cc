#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The result of `kcore`.
struct Kcore {
  /// For each node, the greatest k for which it is in a subgraph whose every node has a degree of k or more.
  Values<u32> numbers;
  /// The greatest of them, or 0 if there are none.
  u32 degeneracy = 0;
};

/// Core numbers as NetworkX has them. Self-loops are left out and parallel edges count once. In a directed graph a
/// degree is in plus out, so a pair of opposite edges counts twice. Throws `too_large` past the limits.
Kcore kcore(const Stream& stream, const Graph& graph, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
