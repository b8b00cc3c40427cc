#pragma once

// The orders that label propagation's results depend on. Each is made on the host, once for a snapshot on a device.

#include "graph/run/run.hpp"

namespace reprise::graph {

struct Colouring {
  Buffer<const u32> colours;
  u32 count = 0;
};

/// NetworkX's `greedy_color` without direction or parallel edges: by falling degree, each node takes the least colour
/// that no neighbour has. A node may wait on a chain as long as the graph, so a device could not hasten it.
Colouring colour_greedily(const Run& run);

/// Both are empty handles if the nodes are in the order of their ids, or the ids are not all whole numbers.
struct IdOrder {
  Buffer<const u32> place_of_node;
  Buffer<const u32> node_at_place;
};

IdOrder order_by_id(const Run& run);

}  // namespace reprise::graph
