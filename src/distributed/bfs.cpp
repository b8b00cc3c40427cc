// Every rank has the distances and the frontier, and follows its own arcs out of it. The ranks then pool what they have
// found: as lists while those are short, and else as the least of their distances. Parents are pooled once, at the end.

#include <reprise/kernel.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include "distributed/algorithms.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/lent_arrays.hpp"
#include "graph/snapshot/arc_sort.hpp"
#include "graph/structure/balanced_rows.hpp"

namespace reprise::distributed {
namespace {

using graph::kernel_for;
using graph::kNone;

void expand(Span<const u32> frontier, Span<const u32> frontier_count, Span<const u32> offsets,
            Span<const u32> neighbours, Span<const u32> distances, Span<u32> parents, Span<u32> found,
            Span<u32> found_count) {
  graph::visit_rows(
      frontier_count[0], [&](const Val<u32>& index) { return graph::arcs_of_row(offsets, frontier[index]); },
      [&](const Val<u32>& node, const Val<u32>& arc) {
        const Val<u32> next = neighbours[arc];
        if_(
            distances[next] == kNone && [&] { return atomic_min(parents[next], node) == kNone; },
            [&] { found[atomic_add(found_count[0], 1)] = next; });
      });
}

void admit(Span<const u32> found, Val<u32> level, Span<u32> distances, Span<u32> frontier, Span<u32> frontier_count) {
  const Val<u32> node = found[global_id()];
  if_(
      node != kNone && [&] { return atomic_min(distances[node], level) == kNone; },
      [&] { frontier[atomic_add(frontier_count[0], 1)] = node; });
}

void list_level(Span<const u32> distances, Val<u32> level, Span<u32> frontier, Span<u32> frontier_count) {
  if_(distances[global_id()] == level, [&] { frontier[atomic_add(frontier_count[0], 1)] = global_id(); });
}

graph::DeviceCsr place_arcs(const graph::Run& run, graph::EdgeSet part, graph::Orientation orientation) {
  if (part.direction == graph::Direction::undirected) orientation = graph::Orientation::both;
  const std::pair rows = graph::sort_neighbours(part, orientation);
  part = {};
  const std::vector<graph::PlacedArray> placed =
      graph::lend_or_place(run, {{.name = "offsets", .make = [&] { return rows.first; }},
                                 {.name = "neighbours", .make = [&] { return rows.second; }}});
  return {placed[0].whole(), placed[1].whole(), {}, {}};
}

class Search {
 public:
  Search(const Ranks& ranks, const graph::Run& run, graph::DeviceCsr arcs)
      : ranks_(ranks), stream_(run.stream()), node_count_(run.graph().node_count()), arcs_(std::move(arcs)) {}

  graph::Bfs from(u32 source, const graph::Run& run) {
    stream_.fill(distances_, kNone);
    stream_.fill(distances_.slice(source, 1), 0U);
    stream_.fill(parents_, kNone);
    stream_.fill(frontier_.slice(0, 1), source);
    stream_.fill(frontier_count_, 1U);
    for (u32 level = 1, most_in_frontier = 1; most_in_frontier > 0; ++level) {
      run.report(level, 0);
      most_in_frontier = pool(follow_arcs(most_in_frontier), level);
    }
    arcs_ = {};
    ranks_.communicator().all_reduce(stream_, parents_, parents_, Combine::min);
    if (ranks_.rank() != 0) return {};
    return {stream_.read(distances_), stream_.read(parents_)};
  }

 private:
  /// Gives how many nodes each rank has found.
  [[nodiscard]] std::vector<u32> follow_arcs(u32 most_in_frontier) const {
    stream_.fill(found_count_, 0U);
    stream_.launch(kernel_for<expand>("bfs_expand_share"),
                   groups(graph::groups_for_rows(stream_.device().info(), most_in_frontier)), frontier_,
                   frontier_count_, arcs_.offsets, arcs_.neighbours, distances_, parents_, found_, found_count_);
    return ranks_.all_gather(stream_.read_value(found_count_));
  }

  /// Makes the next frontier, and gives a bound on its length.
  [[nodiscard]] u32 pool(const std::vector<u32>& counts, u32 level) const {
    const u32 own = counts[ranks_.rank()];
    const u64 longest = std::ranges::max(counts);
    if (longest == 0) return 0;
    const auto admit_all = [&](const Buffer<u32>& found) {
      stream_.fill(frontier_count_, 0U);
      stream_.launch(kernel_for<admit>("bfs_admit"), threads(found.size()), found, level, distances_, frontier_,
                     frontier_count_);
    };
    if (longest * ranks_.size() <= node_count_) {
      const Buffer<u32> all = stream_.alloc<u32>(longest * ranks_.size());
      stream_.fill(found_.slice(own, longest - own), kNone);
      ranks_.communicator().all_gather(stream_, found_.slice(0, longest), all);
      admit_all(all);
    } else {
      admit_all(found_.slice(0, own));
      ranks_.communicator().all_reduce(stream_, distances_, distances_, Combine::min);
      stream_.fill(frontier_count_, 0U);
      stream_.launch(kernel_for<list_level>("bfs_list_level"), threads(node_count_), distances_, level, frontier_,
                     frontier_count_);
    }
    return static_cast<u32>(std::min<u64>(std::accumulate(counts.begin(), counts.end(), u64{0}), node_count_));
  }

  const Ranks& ranks_;
  Stream stream_;
  u32 node_count_;
  graph::DeviceCsr arcs_;
  Buffer<u32> distances_ = stream_.alloc<u32>(node_count_);
  /// The least that this rank's arcs offer.
  Buffer<u32> parents_ = stream_.alloc<u32>(node_count_);
  Buffer<u32> frontier_ = stream_.alloc<u32>(node_count_);
  Buffer<u32> frontier_count_ = stream_.alloc<u32>(1);
  Buffer<u32> found_ = stream_.alloc<u32>(node_count_);
  Buffer<u32> found_count_ = stream_.alloc<u32>(1);
};

}  // namespace

graph::Bfs bfs(const Ranks& ranks, Share share, u32 source, const graph::BfsOptions& options,
               const graph::RunOptions& run) {
  const graph::Call call("bfs", ranks.stream(), bare_nodes(share), run);
  call.check_node("`source`", source);
  graph::DeviceCsr arcs = place_arcs(call, even_part(ranks, std::move(share)), options.orientation);
  return Search(ranks, call, std::move(arcs)).from(source, call);
}

}  // namespace reprise::distributed
