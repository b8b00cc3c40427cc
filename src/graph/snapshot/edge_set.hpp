#pragma once

#include <reprise/graph/snapshot.hpp>

#include <optional>
#include <vector>

#include "graph/snapshot/node_ids.hpp"

namespace reprise::graph {

/// A graph as its file or its maker gave it. All its other arrays follow from this.
struct EdgeSet {
  u32 node_count = 0;
  Direction direction = Direction::directed;
  std::vector<Edge> edges;
  /// Empty, or one for each edge.
  std::vector<f32> weights;
  /// With none, a node's id is its number plus `first_id`.
  std::optional<NodeIds> ids;
  u32 first_id = 0;
};

/// Checks nothing.
Graph make_graph(EdgeSet edges, Columns columns = {});
const EdgeSet& edges_of(const Graph& graph);

}  // namespace reprise::graph
