#pragma once

#include <reprise/graph/sssp.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The result of `bellman_ford`.
struct BellmanFord {
  /// These two are as `sssp` gives them, and empty if there is a negative cycle.
  Values<f32> distances;
  Values<u32> parents;
  /// Empty, or the nodes of a cycle that the source reaches and whose weights add up to less than zero. They follow its
  /// edges from the lowest-numbered, and each comes once.
  std::vector<u32> negative_cycle;
};

/// `sssp` for weights that may be negative. An undirected edge of negative weight is a negative cycle of two nodes.
BellmanFord bellman_ford(const Stream& stream, const Graph& graph, u32 source, const SsspOptions& options = {},
                         const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
