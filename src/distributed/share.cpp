#include "distributed/share.hpp"

#include <algorithm>
#include <utility>

#include "graph/io/lookalikes.hpp"

namespace reprise::distributed {

std::optional<u32> find_node(const Ranks& ranks, const Share& share, std::string_view id) {
  return share.dealt_ids ? share.dealt_ids->find(ranks, id) : share.nodes.find(id);
}

std::string id_of(const Ranks& ranks, const Share& share, u32 node) {
  return share.dealt_ids ? share.dealt_ids->id_of(ranks, node) : share.nodes.id(node);
}

graph::Graph named_nodes(const Ranks& ranks, const Share& share, const std::string& path,
                         const graph::ReadOptions& options) {
  if (!share.dealt_ids) return share.nodes;
  graph::NodeIds ids = share.dealt_ids->gather(ranks);
  graph::warn_of_lookalikes(ids, {path}, options);
  return graph::make_graph(
      {.node_count = ids.size(), .direction = graph::edges_of(share.nodes).direction, .ids = std::move(ids)});
}

graph::Graph bare_nodes(const Share& share) {
  return graph::make_graph(
      {.node_count = share.nodes.node_count(), .direction = graph::edges_of(share.nodes).direction});
}

graph::EdgeSet even_part(const Ranks& ranks, Share share) {
  std::vector<graph::Edge>& edges = share.edges;
  share.weights = std::vector<f32>();
  const std::vector<u64> counts = ranks.all_gather(u64{edges.size()});
  const u64 most = (share.edge_count + ranks.size() - 1) / ranks.size();
  // Only what is over the mark moves, and it fills the ranks that are under it in turn.
  std::vector<u64> room_ends;
  u64 first_extra = 0;
  for (u32 rank = 0; rank < ranks.size(); ++rank) {
    room_ends.push_back((rank == 0 ? 0 : room_ends.back()) + most - std::min(counts[rank], most));
    if (rank < ranks.rank()) first_extra += counts[rank] - std::min(counts[rank], most);
  }
  const u64 kept = std::min<u64>(edges.size(), most);
  const u64 extra = edges.size() - kept;
  edges.reserve(most);
  ranks.shuffle<graph::Edge>(
      extra,
      [&](u64 item, auto& outboxes) {
        outboxes[std::ranges::upper_bound(room_ends, first_extra + item) - room_ends.begin()].push_back(
            edges[kept + item]);
      },
      [&](std::span<const graph::Edge> batch) { edges.insert(edges.end(), batch.begin(), batch.end()); });
  if (extra > 0) edges.resize(kept);
  if (extra > kept / 2) edges.shrink_to_fit();
  return {.node_count = share.nodes.node_count(),
          .direction = graph::edges_of(share.nodes).direction,
          .edges = std::move(edges)};
}

}  // namespace reprise::distributed
