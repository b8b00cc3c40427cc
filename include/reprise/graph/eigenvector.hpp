#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `eigenvector`.
struct EigenvectorOptions {
  /// Stop once an iteration changes the values by less than this on average, or by no more than rounding.
  f64 tolerance = 1e-6;
  u32 max_iterations = 100;
  /// Multiply by the weights, which must be finite. Parallel edges then add up, so in a graph without weights each of
  /// them counts.
  bool weighted = false;
  /// The values before the first iteration: one for each node, which are divided by their sum. By default, all equal.
  std::vector<f64> start = {};
};

/// The result of `eigenvector`.
struct Eigenvector {
  /// One for each node. Their squares sum to 1.
  Values<f32> centralities;
  u32 iterations = 0;
};

/// NetworkX's `eigenvector_centrality`, iteration for iteration: a node is as central as its predecessors together.
/// Parallel edges count once, and a self-loop is one arc. A device gives the same bits each time. It can run in
/// windows. Throws `not_converged` after `max_iterations`.
Eigenvector eigenvector(const Stream& stream, const Graph& graph, const EigenvectorOptions& options = {},
                        const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
