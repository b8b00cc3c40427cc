#pragma once

#include <reprise/graph.hpp>

#include <optional>
#include <vector>

#include "graph/node_ids.hpp"

namespace reprise::detail {

struct GraphState {
  u32 node_count = 0;
  graph::Direction direction = graph::Direction::directed;
  std::vector<graph::Edge> edges;
  /// With none, a node's id is its number.
  std::optional<graph::NodeIds> ids;
};

}  // namespace reprise::detail
