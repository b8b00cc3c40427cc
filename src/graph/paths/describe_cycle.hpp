#pragma once

#include <reprise/graph/snapshot.hpp>

#include <span>
#include <string>

namespace reprise::graph {

/// As in `a -> b -> a`, with the graph's ids. A long cycle is cut short.
std::string describe_cycle(const Graph& graph, std::span<const u32> cycle);

}  // namespace reprise::graph
