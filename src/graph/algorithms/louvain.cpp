// Moves nodes between communities, merges each community into one node, and repeats. At the end the given graph's
// nodes move once more, since a merge may have taken along some that by then belong elsewhere.

#include <fmt/core.h>
#include <reprise/graph/louvain.hpp>

#include <cmath>

#include "base/errors.hpp"
#include "graph/communities/local_moves.hpp"

namespace reprise::graph {
namespace {

// In a small graph the order of the moves matters: in Zachary's karate club, by 5% of the modularity.
constexpr u64 kMostEdgesOfASmallGraph = 2000;
constexpr u32 kTriesInASmallGraph = 3;

void check(const LouvainOptions& options) {
  for (const auto& [name, value] :
       {std::pair("`resolution`", options.resolution), std::pair("`threshold`", options.threshold)}) {
    if (value >= 0 && std::isfinite(static_cast<f32>(value))) continue;
    throw detail::bad_argument("louvain", name, "finite in f32 and not negative", fmt::format("{}", value));
  }
  if (options.max_levels == 0U) throw detail::bad_argument("louvain", "`max_levels`", "at least 1", "0");
}

struct Partition {
  Buffer<u32> labels;
  f64 modularity = 0;
  u32 levels = 0;
};

// Adds the sweeps that it takes to `sweeps`.
Partition climb(const Run& run, const Level& first, const LouvainOptions& options, u64& sweeps) {
  const Stream& stream = run.stream();
  const auto improve = [&](const Level& level, const Buffer<u32>& labels) {
    const Moves moves = move_nodes(run, level, labels, options);
    sweeps += moves.sweeps;
    return moves;
  };
  Partition partition{own_labels(stream, first.strengths.size())};
  for (std::optional<Level> level = first; level;) {
    const Buffer<u32> labels = own_labels(stream, level->strengths.size());
    const Moves moves = improve(*level, labels);
    if (partition.levels == 0) partition.modularity = moves.modularity;
    if (moves.gain <= 0) break;
    const Numbering numbering = number_communities(stream, labels);
    relabel(stream, partition.labels, numbering.communities);
    if (++partition.levels == options.max_levels || moves.gain <= options.threshold) break;
    level = merge_communities(stream, *level, numbering);
  }
  if (partition.levels > 1) partition.modularity = improve(first, partition.labels).modularity;
  return partition;
}

Partition best_partition(const Run& run, const Level& first, LouvainOptions options, u64& sweeps) {
  Partition best = climb(run, first, options, sweeps);
  for (u32 tries = 1; tries < kTriesInASmallGraph && run.graph().edge_count() <= kMostEdgesOfASmallGraph; ++tries) {
    options.seed += u64{1} << 32U;
    const Partition other = climb(run, first, options, sweeps);
    if (other.modularity > best.modularity) best = other;
  }
  return best;
}

}  // namespace

Louvain louvain(const Stream& stream, const Graph& graph, const LouvainOptions& options, const RunOptions& run) {
  check(options);
  // Each level counts its sweeps from zero, and the caller is told of all.
  u64 sweeps = 0;
  RunOptions counting = run;
  if (run.progress) counting.progress = [&](const Progress& now) { run.progress({now.stage, sweeps + now.done}); };
  const Call call("louvain", stream, graph, counting);
  if (options.weighted) call.check_weights();

  const std::optional<Level> first = first_level(call, options.weighted);
  const Partition partition =
      first ? best_partition(call, *first, options, sweeps) : Partition{own_labels(stream, graph.node_count())};
  const Numbering numbering = number_communities(stream, partition.labels);
  return {.communities = call.deliver(numbering.communities),
          .community_count = numbering.count,
          .modularity = partition.modularity,
          .levels = partition.levels};
}

}  // namespace reprise::graph
