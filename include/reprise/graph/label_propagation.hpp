#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `label_propagation`.
struct LabelPropagationOptions {
  /// Each iteration visits every node. The last changes no label.
  u32 max_iterations = 1000;
  /// Run Graphalytics' CDLP for exactly this many iterations instead. All nodes then change at once, each parallel edge
  /// has a vote, and a tie goes to the least id if all ids are whole numbers, and otherwise to the first node.
  std::optional<u32> iterations = {};
};

/// The result of `label_propagation`.
struct LabelPropagation {
  /// For each node, the node whose label it ends with.
  Values<u32> labels;
  /// The different labels.
  u32 community_count = 0;
  u32 iterations = 0;
};

/// The communities of NetworkX's `label_propagation_communities`, on every device: colour by colour, each node takes a
/// label that the most of its neighbours have. In a tie it keeps its own, or else takes that of the last node.
/// Direction and weights are ignored, parallel edges count once, and a self-loop votes for the node's own label. Throws
/// `not_converged` after `max_iterations`, and `too_large` if the graph does not fit the limits whole.
LabelPropagation label_propagation(const Stream& stream, const Graph& graph,
                                   const LabelPropagationOptions& options = {}, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
