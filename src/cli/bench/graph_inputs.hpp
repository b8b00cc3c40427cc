#pragma once

// The graphs and sources on which bench/gap_compare.py runs both Reprise and the GAP benchmark suite. Each graph is
// built once in a process, and keeps its arrays from one benchmark to the next.

#include <reprise/detail/function_ref.hpp>
#include <reprise/graph/snapshot.hpp>

#include <vector>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

/// `kronecker(scale)` as GAP takes its graphs: no self-loops or parallel edges, and whole weights from 1 to 255.
const graph::Graph& kronecker_input(u32 scale);

/// An undirected grid of 16,384 rows of 64 nodes, without weights. Searches start at node 0, a corner.
const graph::Graph& grid_input();

/// The first `count` sources that GAP picks in this graph. Its BFS and SSSP take one a trial, and its betweenness four.
std::vector<u32> gap_sources(const graph::Graph& graph, u32 count);

/// The wall time of one call of `body`, which must wait for the device.
double elapsed_us(detail::FunctionRef<void()> body);

/// The mean `time` of `body(trial)` for each of `trials`, as GAP reports it, and as `preparation` how much longer a
/// first call took. A GPU then gets calls for half a second before the trials, of which the first is `after_idling`.
Figures time_calls(const Device& device, u32 trials, detail::FunctionRef<void(u32)> body);

}  // namespace reprise::cli
