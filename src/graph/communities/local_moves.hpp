#pragma once

// The Louvain method's first phase: nodes move to the neighbouring community that raises the modularity most.

#include <reprise/graph/louvain.hpp>

#include "graph/communities/level.hpp"

namespace reprise::graph {

struct Moves {
  f64 modularity = 0;
  /// Over that of the labels that were given. It is 0 if they are as they were.
  f64 gain = 0;
  u32 sweeps = 0;
};

/// Improves `labels`, and reports the sweeps as progress.
Moves move_nodes(const Run& run, const Level& level, const Buffer<u32>& labels, const LouvainOptions& options);

}  // namespace reprise::graph
