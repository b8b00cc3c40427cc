#include <algorithm>
#include <numeric>

#include "distributed/share.hpp"

namespace reprise::distributed {

graph::Graph even_part(const Ranks& ranks, Share share) {
  std::vector<graph::Edge>& edges = share.edges;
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
  return graph::make_graph({.node_count = share.nodes.node_count(),
                            .direction = graph::edges_of(share.nodes).direction,
                            .edges = std::move(edges)});
}

}  // namespace reprise::distributed
