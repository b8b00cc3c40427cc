#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `bfs`.
struct BfsOptions {
  /// `in` follows edges backwards, and `both` either way. It makes no difference to an undirected graph.
  Orientation orientation = Orientation::out;
};

/// The result of `bfs`.
struct Bfs {
  /// For each node, the fewest edges on a path from the source, or `kNone` if there is no path.
  Values<u32> distances;
  /// For each node, the lowest-numbered of those that come just before it on such a path. `kNone` for the source, and
  /// where there is no path.
  Values<u32> parents;
};

/// A breadth-first search. Weights, self-loops and parallel edges make no difference, and every device gives the same
/// result. It can run in windows. Throws `invalid_argument` if the graph has no node `source`.
Bfs bfs(const Stream& stream, const Graph& graph, u32 source, const BfsOptions& options = {},
        const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
