// Only the sums over arcs are divided among the ranks. Each updates every node, as one device does.

#include "graph/algorithms/pagerank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "base/errors.hpp"
#include "distributed/algorithms.hpp"
#include "distributed/dealt_tiles.hpp"

namespace reprise::distributed {
namespace {

void check_weights(const Ranks& ranks, const Share& share) {
  struct Found {
    graph::Edge edge{};
    f32 weight = 0;
  };
  const auto is_odd = [](f32 weight) { return weight < 0 || std::isinf(weight); };
  Found own;
  if (const auto odd = std::ranges::find_if(share.weights, is_odd); odd != share.weights.end()) {
    own = {share.edges[odd - share.weights.begin()], *odd};
  }
  for (const auto& [edge, weight] : ranks.all_gather(own)) {
    if (!is_odd(weight)) continue;
    const std::string source = id_of(ranks, share, edge.source);
    const std::string target = id_of(ranks, share, edge.target);
    throw detail::bad_argument("pagerank", fmt::format("the weight of the edge from {} to {}", source, target),
                               "finite and not negative", fmt::format("{}", weight));
  }
}

}  // namespace

graph::PageRank pagerank(const Ranks& ranks, Share share, const graph::PageRankOptions& options,
                         const graph::RunOptions& run) {
  if (share.edge_count == 0) return graph::pagerank(ranks.stream(), share.nodes, options, run);
  const bool with_weights = options.weighted && share.is_weighted;
  if (with_weights) check_weights(ranks, share);
  const graph::Call call("pagerank", ranks.stream(), bare_nodes(share), run);
  // Ranks, shares, and the sums as gathered and in order; and the three vectors that begin a personalised run.
  const graph::Run planned = call.leaving((graph::is_personalised(options) ? 7 : 4) * sizeof(f32));
  return graph::pagerank(deal_tiles(ranks, planned, std::move(share), with_weights), options);
}

}  // namespace reprise::distributed
