#include "graph/snapshot/arc_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "base/errors.hpp"
#include "graph/parallel.hpp"

namespace reprise::graph {
namespace {

constexpr u64 kNodesPerBlock = u64{1} << 16U;
// Each stage goes over a whole batch, so that its cache misses overlap.
constexpr u64 kEdgesPerBatch = 128;

struct Rows {
  std::vector<u32> offsets;
  LargeArray values;
};

// Each row has `value_of(neighbour, edge)` for its arcs, in the order of their edges.
template <class ValueOf>
Rows gather_rows(const EdgeSet& edges, Orientation orientation, ValueOf value_of) {
  const u32 arcs_per_edge = orientation == Orientation::both ? 2 : 1;
  ArcSort sort(edges, orientation);
  if (arcs_per_edge == 2) sort.count_self_loops_once();
  Rows rows{sort.counts()};
  rows.offsets.push_back(0);
  std::exclusive_scan(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin(), u32{0});
  rows.values = make_large_array(rows.offsets.back());
  std::move(sort).place([&](u32 node) { return rows.offsets[node]; },
                        [&](std::span<ArcSort::Arc> arcs, u64 first_edge, u32* places) {
                          std::size_t count = 0;
                          for (u32 index = 0; index < arcs.size(); ++index) {
                            const auto [neighbour, row] = arcs[index];
                            if (neighbour == row && (index & (arcs_per_edge - 1)) == 1) continue;
                            const auto edge = static_cast<u32>(first_edge + (index >> (arcs_per_edge - 1)));
                            __builtin_prefetch(&rows.values[places[row]], 1);
                            arcs[count++] = {value_of(neighbour, edge), places[row]++};
                          }
                          for (const auto [value, place] : arcs.first(count)) rows.values[place] = value;
                        });
  return rows;
}

// Calls `sort(node, its values, scratch)`.
template <class Scratch, class Sort>
void sort_each_row(const Rows& rows, Sort sort) {
  for_each_block(rows.offsets.size() - 1, kRowsPerBlock, [&](u64 begin, u64 end) {
    std::vector<Scratch> scratch;
    u32* const values = rows.values.get();
    for (auto node = static_cast<u32>(begin); node < end; ++node) {
      sort(node, std::span(values + rows.offsets[node], values + rows.offsets[node + 1]), scratch);
    }
  });
}

}  // namespace

ArcSort::ArcSort(const EdgeSet& edges, Orientation orientation)
    : edges_(edges),
      orientation_(orientation),
      // The counters take no more memory than the edges do.
      edges_per_part_(std::max({u64{edges.edges.size()} / host_threads() + 1, u64{edges.node_count}, u64{1} << 16U})),
      counters_((edges.edges.size() + edges_per_part_ - 1) / edges_per_part_) {
  const u64 arc_count = edges.edges.size() * (orientation == Orientation::both ? 2 : 1);
  if (arc_count > std::numeric_limits<u32>::max()) {
    throw detail::bad_argument("graph", "the number of arcs", "less than 2^32", std::to_string(arc_count),
                               ErrorCode::too_large);
  }
  for_each_batch([](std::span<Arc> arcs, u64 /*first_edge*/, u32* counts) {
    for (const Arc arc : arcs) ++counts[arc.row];
  });
}

void ArcSort::for_each_batch(Visit visit) {
  const bool has_in = orientation_ != Orientation::out;
  const bool has_out = orientation_ != Orientation::in;
  for_each_block(edges_.edges.size(), edges_per_part_, [&](u64 begin, u64 end) {
    LargeArray& part = counters_[begin / edges_per_part_];
    if (!part) {
      part = make_large_array(edges_.node_count);
      std::fill_n(part.get(), edges_.node_count, 0U);
    }
    std::array<Arc, 2 * kEdgesPerBatch> arcs{};
    for (u64 first = begin; first < end; first += kEdgesPerBatch) {
      std::size_t count = 0;
      const auto add = [&](u32 neighbour, u32 row) {
        __builtin_prefetch(&part[row], 1);
        arcs[count++] = {neighbour, row};
      };
      for (const Edge edge : std::span(edges_.edges).subspan(first, std::min(kEdgesPerBatch, end - first))) {
        if (has_in) add(edge.source, edge.target);
        if (has_out) add(edge.target, edge.source);
      }
      visit(std::span(arcs).first(count), first, part.get());
    }
  });
}

void ArcSort::count_self_loops_once() {
  for_each_block(edges_.edges.size(), edges_per_part_, [&](u64 begin, u64 end) {
    for (const Edge edge : std::span(edges_.edges).subspan(begin, end - begin)) {
      if (edge.source == edge.target) --counters_[begin / edges_per_part_][edge.source];
    }
  });
}

std::vector<u32> ArcSort::counts() const {
  std::vector<u32> counts(edges_.node_count);
  for_each_block(counts.size(), kNodesPerBlock, [&](u64 begin, u64 end) {
    for (const LargeArray& part : counters_) {
      for (u64 node = begin; node < end; ++node) counts[node] += part[node];
    }
  });
  return counts;
}

void ArcSort::place(detail::FunctionRef<u32(u32)> start_of, Visit visit) && {
  // Each count becomes the place where its part writes in that node's row.
  for_each_block(edges_.node_count, kNodesPerBlock, [&](u64 begin, u64 end) {
    for (auto node = static_cast<u32>(begin); node < end; ++node) {
      u32 place = start_of(node);
      for (const LargeArray& part : counters_) place += std::exchange(part[node], place);
    }
  });
  for_each_batch(visit);
  counters_.clear();
}

std::pair<HostArray, HostArray> sort_neighbours(const EdgeSet& edges, Orientation orientation) {
  Rows rows = gather_rows(edges, orientation, [](u32 neighbour, u32 /*edge*/) { return neighbour; });
  sort_each_row<u32>(
      rows, [&](u32 /*node*/, std::span<u32> row, auto& scratch) { sort_below(edges.node_count, row, scratch); });
  const u32 count = rows.offsets.back();
  return {HostArray::own(std::move(rows.offsets)), HostArray::own(std::move(rows.values), count)};
}

HostArray sort_edges(const EdgeSet& edges, Orientation orientation) {
  Rows rows = gather_rows(edges, orientation, [](u32 /*neighbour*/, u32 edge) { return edge; });
  sort_each_row<u64>(rows, [&](u32 node, std::span<u32> row, std::vector<u64>& keys) {
    keys.clear();
    for (const u32 edge : row) {
      const u32 neighbour = edges.edges[edge].source ^ edges.edges[edge].target ^ node;
      keys.push_back(u64{neighbour} << 32U | edge);
    }
    std::ranges::sort(keys);
    std::ranges::transform(keys, row.begin(), [](u64 key) { return static_cast<u32>(key); });
  });
  return HostArray::own(std::move(rows.values), rows.offsets.back());
}

void sort_below(u32 limit, std::span<u32> values, std::vector<u32>& scratch) {
  constexpr std::size_t kLeastForRadix = 48;
  if (values.size() < kLeastForRadix) return std::sort(values.begin(), values.end());
  scratch.resize(std::max(scratch.size(), values.size()));
  std::span<u32> from = values;
  std::span<u32> to(scratch.data(), values.size());
  for (u32 shift = 0; shift < static_cast<u32>(std::bit_width(limit - 1)); shift += 8) {
    std::array<u32, 256> next{};
    for (const u32 value : from) ++next[value >> shift & 255U];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), u32{0});
    for (const u32 value : from) to[next[value >> shift & 255U]++] = value;
    std::swap(from, to);
  }
  if (from.data() != values.data()) std::ranges::copy(from, values.begin());
}

std::vector<u32> number_by_falling(std::span<const u32> degrees) {
  std::vector<u32> next(degrees.empty() ? 0 : std::size_t{std::ranges::max(degrees)} + 1);
  for (const u32 degree : degrees) ++next[degree];
  std::exclusive_scan(next.rbegin(), next.rend(), next.rbegin(), u32{0});
  std::vector<u32> numbers(degrees.size());
  for (std::size_t node = 0; node < degrees.size(); ++node) numbers[node] = next[degrees[node]]++;
  return numbers;
}

}  // namespace reprise::graph
