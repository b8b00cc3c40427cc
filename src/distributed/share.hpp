#pragma once

#include <reprise/graph/read.hpp>

#include "distributed/ranks.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::distributed {

/// One rank's part of a graph. Nodes have the numbers that `graph::read` gives them.
struct Share {
  /// Every node, and on rank 0 their ids. It has no edges.
  graph::Graph nodes;
  /// These two are of the whole graph.
  u64 edge_count = 0;
  bool is_weighted = false;
  /// The ranks' edges, one after another, are the file's.
  std::vector<graph::Edge> edges = {};
  std::vector<f32> weights = {};
};

/// Each rank reads a part of a plain table. Any other file rank 0 reads whole, and says so to `options.on_warning` if
/// it is large. Throws what `graph::read` would.
Share read_share(const Ranks& ranks, const std::string& path, const graph::ReadOptions& options);

/// A graph of every node and an equal part of the edges, in no order and without weights.
graph::Graph even_part(const Ranks& ranks, Share share);

}  // namespace reprise::distributed
