#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `degree` and `weighted_degree`.
struct DegreeOptions {
  /// It makes no difference to an undirected graph.
  Orientation orientation = Orientation::both;
};

/// The ends of edges at each node, as NetworkX counts them in a multigraph: every parallel edge counts, and with `both`
/// a self-loop counts twice. It can run in windows.
Values<u32> degree(const Stream& stream, const Graph& graph, const DegreeOptions& options = {},
                   const RunOptions& run = {});

/// `degree`, with each edge counting for its weight.
Values<f32> weighted_degree(const Stream& stream, const Graph& graph, const DegreeOptions& options = {},
                            const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
