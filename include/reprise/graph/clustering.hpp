#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The two differ only for a directed graph.
enum class ClusteringDefinition : u8 {
  /// Fagiolo's: the directed triangles at a node, over those that its edges could make.
  networkx,
  /// The arcs among a node's k distinct neighbours, in or out, over k(k - 1).
  graphalytics,
};

/// The options of `clustering`.
struct ClusteringOptions {
  ClusteringDefinition definition = ClusteringDefinition::networkx;
  /// Count a triangle for the geometric mean of its weights, over the greatest weight in the graph. Parallel edges then
  /// add up. Weights must be finite and may be negative. Only `networkx` has this form.
  bool weighted = false;
};

/// The result of `clustering`.
struct Clustering {
  /// One for each node; 0 where it is in no triangle.
  Values<f32> coefficients;
  /// Over all nodes, or 0 if there are none.
  f64 average = 0;
};

/// Local clustering coefficients. Self-loops are in no triangle, and without weights parallel edges count once. A
/// device gives the same bits each time. Throws `invalid_argument`, and `too_large` past the limits.
Clustering clustering(const Stream& stream, const Graph& graph, const ClusteringOptions& options = {},
                      const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
