#include "graph/sums/incoming_arcs.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"

namespace reprise::graph {

IncomingArcs::IncomingArcs(const Graph& graph, Orientation orientation) : is_symmetric_(!graph.is_directed()) {
  ArcSort sort(edges_of(graph), is_symmetric_ ? Orientation::both : orientation);
  std::vector<u32> degrees = sort.counts();
  row_of_node_ = number_by_falling(degrees);
  starts_.resize(degrees.size() + 1);
  for (std::size_t node = 0; node < degrees.size(); ++node) starts_[row_of_node_[node]] = degrees[node];
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), u32{0});

  sources_ = make_large_array(starts_.back());
  std::move(sort).place([&](u32 node) { return starts_[row_of_node_[node]]; },
                        [&](std::span<ArcSort::Arc> arcs, u64 /*first_edge*/, u32* places) {
                          for (ArcSort::Arc& arc : arcs) arc.neighbour = row_of_node_[arc.neighbour];
                          for (ArcSort::Arc& arc : arcs) arc.row = places[arc.row]++;
                          for (const ArcSort::Arc arc : arcs) __builtin_prefetch(&sources_[arc.row], 1);
                          for (const auto [source, place] : arcs) sources_[place] = source;
                        });

  lengths_ = std::move(degrees);
  sort_and_merge_rows();
}

void IncomingArcs::sort_and_merge_rows() {
  for_each_block(row_count(), kRowsPerBlock, [&](u64 begin, u64 end) {
    std::vector<u32> scratch;
    for (u64 index = begin; index < end; ++index) {
      const std::span<u32> values(sources_.get() + starts_[index], sources_.get() + starts_[index + 1]);
      sort_below(row_count(), values, scratch);
      lengths_[index] = static_cast<u32>(std::unique(values.begin(), values.end()) - values.begin());
    }
  });
}

std::vector<u32> IncomingArcs::out_degrees() const {
  if (is_symmetric_) return lengths_;
  std::vector<u32> degrees(row_count());
  for_each_block(row_count(), kRowsPerBlock, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) {
      for (const u32 source : row(static_cast<u32>(index))) {
        __atomic_fetch_add(&degrees[source], 1, __ATOMIC_RELAXED);
      }
    }
  });
  return degrees;
}

}  // namespace reprise::graph
