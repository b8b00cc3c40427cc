#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `katz`.
struct KatzOptions {
  /// What each further arc multiplies a walk's worth by. It must be less than 1 over the graph's greatest eigenvalue.
  f64 alpha = 0.1;
  /// What each node has for itself.
  f64 beta = 1;
  /// If not empty, a `beta` for each node.
  std::vector<f64> betas = {};
  /// Stop once an iteration changes the values, before they are normalised, by less than this on average.
  f64 tolerance = 1e-6;
  u32 max_iterations = 1000;
  /// Scale the result so that its squares sum to 1.
  bool normalized = true;
  /// Multiply by the weights, which must be finite. Parallel edges then add up, so in a graph without weights each of
  /// them counts.
  bool weighted = false;
  /// The values before the first iteration, one for each node. By default, zeros.
  std::vector<f64> start = {};
};

/// The result of `katz`.
struct Katz {
  /// One for each node.
  Values<f32> centralities;
  u32 iterations = 0;
};

/// NetworkX's `katz_centrality`, iteration for iteration: `beta`, plus `alpha` times the sum over a node's
/// predecessors. Parallel edges count once, and a self-loop is one arc. A device gives the same bits each time. It can
/// run in windows. Throws `not_converged` after `max_iterations`, or as soon as the values overflow.
Katz katz(const Stream& stream, const Graph& graph, const KatzOptions& options = {}, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
