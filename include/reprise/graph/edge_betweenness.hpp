#pragma once

#include <reprise/graph/betweenness.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// `betweenness` for each edge, in the graph's order. The lightest of parallel edges share their score equally, and the
/// others, like self-loops, have 0.
Betweenness edge_betweenness(const Stream& stream, const Graph& graph, const BetweennessOptions& options = {},
                             const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
