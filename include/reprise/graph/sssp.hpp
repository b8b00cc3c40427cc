#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `sssp`.
struct SsspOptions {
  /// `in` follows edges backwards, and `both` either way. It makes no difference to an undirected graph.
  Orientation orientation = Orientation::out;
  /// If not, every edge has the weight 1, as in a graph without weights.
  bool weighted = true;
  /// Finding the parents takes another pass over the arcs.
  bool with_parents = true;
};

/// The result of `sssp`.
struct Sssp {
  /// For each node, the least sum of weights along a path from the source, or infinity if there is no path.
  Values<f32> distances;
  /// For each node, the one before it on a shortest path: of the paths with the fewest edges, the lowest-numbered.
  /// `kNone` for the source, and where there is no path. Empty unless `with_parents`.
  Values<u32> parents;
};

/// Shortest paths from one node. Of parallel edges the lightest counts. Every device gives the same bits, subnormal
/// weights apart. Throws `invalid_argument` if the graph has no node `source` or has a negative or infinite weight, and
/// `too_large` for a distance past the range of `f32`.
Sssp sssp(const Stream& stream, const Graph& graph, u32 source, const SsspOptions& options = {},
          const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
