#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `apsp`.
struct ApspOptions {
  /// If not, every edge has the weight 1, as in a graph without weights.
  bool weighted = true;
  /// The nodes that get a row, in this order. By default, all.
  std::vector<u32> sources = {};
};

/// The distances between all pairs of nodes, a row for each source: that from `a` to `b` is at `a * node_count + b`,
/// and is infinity if there is no path. Each row is what `bellman_ford` gives. Throws `invalid_argument`, with the
/// cycle, if a source reaches a negative one, and `too_large` past 2^30 distances.
Values<f32> apsp(const Stream& stream, const Graph& graph, const ApspOptions& options = {}, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
