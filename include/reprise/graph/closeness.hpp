#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `closeness`.
struct ClosenessOptions {
  /// `in` takes the distances to a node, `out` those from it, and `both` ignores the edges' directions.
  Orientation orientation = Orientation::in;
  /// Takes weights as lengths, which must be finite and not negative.
  bool weighted = false;
  /// Multiplies by the share of the other nodes that reach the node, as Wasserman and Faust do.
  bool wf_improved = true;
};

/// For each node, the reciprocal of its mean distance from the other nodes that reach it, as NetworkX has it, and 0 if
/// those distances add up to 0. Of parallel edges the lightest counts. A device gives the same bits each time.
Values<f32> closeness(const Stream& stream, const Graph& graph, const ClosenessOptions& options = {},
                      const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
