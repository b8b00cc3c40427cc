#pragma once

#include <reprise/graph/read.hpp>

#include <memory>

#include "distributed/dealt_ids.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::distributed {

/// One rank's part of a graph. Nodes have the numbers that `graph::read` gives them.
struct Share {
  /// Every node, and no edges. On rank 0 it has their ids, unless those are dealt.
  graph::Graph nodes;
  std::shared_ptr<const DealtIds> dealt_ids = nullptr;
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

// All ranks call these with the same arguments, and only rank 0 gets the answers.
std::optional<u32> find_node(const Ranks& ranks, const Share& share, std::string_view id);
std::string id_of(const Ranks& ranks, const Share& share, u32 node);
/// The nodes with their ids. Ids that were dealt get the warnings of `graph::read` only now.
graph::Graph named_nodes(const Ranks& ranks, const Share& share, const std::string& path,
                         const graph::ReadOptions& options);

/// The nodes alone, as a new snapshot, so that what a run keeps for it ends with the run.
graph::Graph bare_nodes(const Share& share);
/// An equal part of the edges, in no order and without weights.
graph::EdgeSet even_part(const Ranks& ranks, Share share);

}  // namespace reprise::distributed
