#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `betweenness` and `edge_betweenness`.
struct BetweennessOptions {
  /// Estimate from the paths that start at this many nodes, which `seed` picks. By default, and if the graph has no
  /// more nodes than this, the result is exact.
  std::optional<u32> samples = {};
  u64 seed = 0;
  /// Estimate from the paths that start at these nodes, each named once. It excludes `samples`.
  std::vector<u32> sources = {};
  /// Takes weights as lengths, which must be finite and above zero.
  bool weighted = false;
  /// Divides by the number of pairs of nodes.
  bool normalized = true;
  /// Counts a path for its two ends too. It makes no difference to `edge_betweenness`.
  bool endpoints = false;
};

/// The result of `betweenness` and `edge_betweenness`.
struct Betweenness {
  /// One for each node, or from `edge_betweenness` for each edge.
  Values<f32> scores;
  /// The nodes whose paths were counted, in rising order.
  std::vector<u32> sources;
};

/// For each node, the sum over pairs of other nodes of the share of their shortest paths that pass it, as NetworkX has
/// it. Parallel edges count once, as the lightest, and self-loops never. No number of paths overflows. A device gives
/// the same bits each time.
Betweenness betweenness(const Stream& stream, const Graph& graph, const BetweennessOptions& options = {},
                        const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
