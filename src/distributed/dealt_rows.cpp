#include "distributed/dealt_rows.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"

namespace reprise::distributed {
namespace {

struct PlainArc {
  u32 row;
  u32 source;
};

struct WeightedArc {
  u32 row;
  u32 source;
  f32 weight;
};

constexpr u64 kMostArcs = std::numeric_limits<u32>::max();

}  // namespace

DealtRows::DealtRows(const Ranks& ranks, Share share, bool with_weights) : ranks_(ranks) {
  number_rows(share);
  const std::size_t row_count = row_of_node.size();
  if (with_weights) {
    out_weights.resize(row_count);
    collect_arcs<WeightedArc>(share);
    ranks.add_up(out_weights);
  } else {
    collect_arcs<PlainArc>(share);
  }
  share.edges = std::vector<graph::Edge>();
  share.weights = std::vector<f32>();

  lengths.resize(row_count);
  own_lengths_.resize(starts_.size() - 1);
  out_degrees.resize(row_count);
  graph::for_each_block(starts_.size() - 1, graph::kRowsPerBlock, [&](u64 begin, u64 end) {
    std::vector<u32> scratch;
    for (u64 index = begin; index < end; ++index) {
      const auto row = static_cast<u32>(index * ranks.size() + ranks.rank());
      const std::span<u32> given(sources_.get() + starts_[index], sources_.get() + starts_[index + 1]);
      with_weights ? merge_weighted_row(row, given) : merge_plain_row(row, given, scratch);
      own_lengths_[index] = lengths[row];
      for (const u32 source : sources(row)) __atomic_fetch_add(&out_degrees[source], 1, __ATOMIC_RELAXED);
    }
  });
  ranks.add_up(lengths);
  ranks.add_up(out_degrees);
}

// As one device does, it counts an undirected self-loop as two arcs here, and as one from then on.
void DealtRows::number_rows(const Share& share) {
  const bool is_directed = share.nodes.is_directed();
  std::vector<u32> degrees(share.nodes.node_count());
  for (const auto [source, target] : share.edges) {
    ++degrees[target];
    if (!is_directed) ++degrees[source];
  }
  ranks_.add_up(degrees);
  row_of_node = graph::number_by_falling(degrees);
  starts_.resize((degrees.size() + ranks_.size() - 1 - ranks_.rank()) / ranks_.size() + 1);
  for (std::size_t node = 0; node < degrees.size(); ++node) {
    if (row_of_node[node] % ranks_.size() == ranks_.rank()) starts_[row_of_node[node] / ranks_.size()] = degrees[node];
  }
  const u64 own_arcs = std::accumulate(starts_.begin(), starts_.end(), u64{0});
  const bool has_wrapped = ranks_.sum(own_arcs) != share.edge_count * (is_directed ? 1 : 2);
  if (ranks_.any(own_arcs > kMostArcs) || has_wrapped) {
    throw Error(ErrorCode::too_large,
                "pagerank: expected under 2^32 arcs on each rank and into each node; use more ranks");
  }
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), u32{0});
}

template <class Arc>
void DealtRows::collect_arcs(const Share& share) {
  constexpr bool kIsWeighted = std::is_same_v<Arc, WeightedArc>;
  sources_ = graph::make_large_array(starts_.back());
  if (kIsWeighted) weights_ = graph::make_large_array(starts_.back());
  const bool is_directed = share.nodes.is_directed();
  const u32 rank_count = ranks_.size();
  std::vector<u32> next = starts_;
  ranks_.shuffle<Arc>(
      share.edges.size(),
      [&](u64 index, std::vector<std::vector<Arc>>& outboxes) {
        const auto post = [&](u32 source, u32 row, [[maybe_unused]] bool has_weight) {
          Arc& arc = outboxes[row % rank_count].emplace_back();
          arc.row = row / rank_count;
          arc.source = source;
          if constexpr (kIsWeighted) out_weights[source] += arc.weight = has_weight ? share.weights[index] : 0;
        };
        const u32 source = row_of_node[share.edges[index].source];
        const u32 target = row_of_node[share.edges[index].target];
        post(source, target, true);
        if (!is_directed) post(target, source, source != target);
      },
      [&](std::span<const Arc> arcs) {
        for (const Arc& arc : arcs) {
          if constexpr (kIsWeighted) weights_[next[arc.row]] = std::bit_cast<u32>(arc.weight);
          sources_[next[arc.row]++] = arc.source;
        }
      });
}

void DealtRows::merge_plain_row(u32 row, std::span<u32> sources, std::vector<u32>& scratch) {
  graph::sort_below(static_cast<u32>(row_of_node.size()), sources, scratch);
  lengths[row] = static_cast<u32>(std::unique(sources.begin(), sources.end()) - sources.begin());
}

void DealtRows::merge_weighted_row(u32 row, std::span<u32> sources) {
  u32* const bits = weights_.get() + start_of(row);
  std::vector<std::pair<u32, f32>> arcs;
  arcs.reserve(sources.size());
  for (std::size_t at = 0; at < sources.size(); ++at) arcs.emplace_back(sources[at], std::bit_cast<f32>(bits[at]));
  std::ranges::sort(arcs);
  for (auto arc = arcs.begin(); arc != arcs.end();) {
    const u32 source = arc->first;
    f64 weight = 0;
    for (; arc != arcs.end() && arc->first == source; ++arc) weight += arc->second;
    bits[lengths[row]] = std::bit_cast<u32>(static_cast<f32>(weight > 0 ? weight / out_weights[source] : 0));
    sources[lengths[row]++] = source;
  }
}

}  // namespace reprise::distributed
