#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `hits`.
struct HitsOptions {
  /// Stop once an iteration changes the authorities by less than this share of their sum, or by no more than rounding.
  f64 tolerance = 1e-8;
  /// NetworkX's `max_iter` of 100 counts restarts of a solver that takes up to 20 such iterations for each.
  u32 max_iterations = 2000;
  /// Scale both results to sum to 1. Otherwise the authorities' squares sum to 1, and a hub has the sum of those that
  /// it points to.
  bool normalized = true;
  /// Multiply by the weights, which must be finite and not negative. Parallel edges then add up, so in a graph without
  /// weights each of them counts. Otherwise they count once.
  bool weighted = true;
  /// The authorities before the first iteration: for each node a number that is not negative. By default, all equal.
  std::vector<f64> start = {};
};

/// The result of `hits`.
struct Hits {
  /// These two have a value for each node. Without edges, all are 0.
  Values<f32> hubs;
  Values<f32> authorities;
  u32 iterations = 0;
};

/// Hubs and authorities as NetworkX's `hits` has them: the first singular vectors of the adjacency matrix, in which a
/// self-loop is one arc. Where several pairs tie for first, the authorities are the nearest to `start`. A device gives
/// the same bits each time. It can run in windows. Throws `not_converged` after `max_iterations`.
Hits hits(const Stream& stream, const Graph& graph, const HitsOptions& options = {}, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
