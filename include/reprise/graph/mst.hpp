#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `mst`.
struct MstOptions {
  /// Without weights, every edge weighs 1.
  bool weighted = true;
  /// Find the heaviest forest instead.
  bool maximum = false;
};

/// The result of `mst`.
struct Mst {
  /// The places of its edges in the graph, rising.
  Values<u32> edges;
  /// One for each weak component.
  u32 tree_count = 0;
};

/// The minimum spanning forest, whatever the edges' directions. Of two edges of one weight the earlier is preferred, so
/// there is exactly one. Weights may be negative or infinite. Throws `too_large` past the limits or 2^31 - 1 edges.
Mst mst(const Stream& stream, const Graph& graph, const MstOptions& options = {}, const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
