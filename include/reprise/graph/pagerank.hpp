#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `pagerank`.
struct PageRankOptions {
  /// The chance of following an arc rather than jumping: 0 to 1.
  f64 damping = 0.85;
  /// Stop once an iteration changes the ranks by less than this in all (the L1 norm).
  f64 tolerance = 1e-6;
  /// The default is enough for any graph at the default tolerance and a damping of up to 0.99.
  u32 max_iterations = 1500;
  /// Run exactly this many iterations, whatever `tolerance` and `max_iterations` say.
  std::optional<u32> iterations = {};
  /// Follow arcs in proportion to their weights, which must be finite and not negative. Parallel edges then add up, so
  /// in a graph without weights each of them counts.
  bool weighted = false;
  /// These three are empty, or have for each node a finite number that is not negative; each is scaled to sum to 1.
  /// Where jumps land. By default, anywhere alike.
  std::vector<f64> personalization = {};
  /// Where the rank of a node with no arc out goes. By default, where jumps land.
  std::vector<f64> dangling = {};
  /// The ranks before the first iteration. By default, all equal.
  std::vector<f64> start = {};
};

/// The result of `pagerank`.
struct PageRank {
  /// One for each node. They sum to 1.
  Values<f32> ranks;
  u32 iterations = 0;
};

/// PageRank as NetworkX has it for a `Graph` or `DiGraph`: parallel edges count once, a self-loop is one arc, and any
/// other undirected edge is two. A device gives the same bits each time. It can run in windows. Throws `not_converged`
/// after `max_iterations`, and `too_large` past 2^32 - 1 arcs.
PageRank pagerank(const Stream& stream, const Graph& graph, const PageRankOptions& options = {},
                  const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
