#include "graph/incoming_arcs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "base/errors.hpp"
#include "base/handles.hpp"
#include "graph/graph_state.hpp"
#include "graph/parallel.hpp"

namespace reprise::graph {
namespace {

constexpr u64 kNodesPerBlock = u64{1} << 16U;
// Small, since the first rows hold most of the arcs.
constexpr u64 kRowsPerBlock = 256;
// Each stage goes over a whole batch, so that its cache misses overlap.
constexpr u64 kEdgesPerBatch = 128;

// A counter for each node and each part of the edges. Threads then need no atomics, which would make them wait for
// one cache miss at a time.
using Counters = std::vector<LargeArray>;

// The counters take no more memory than the edges do.
u64 edges_per_part(const detail::GraphState& graph) {
  return std::max({u64{graph.edges.size()} / host_threads() + 1, u64{graph.node_count}, u64{1} << 16U});
}

// Calls `visit(arcs, counters of their part)` for every arc, in batches.
void for_each_batch(const detail::GraphState& graph, Counters& counters,
                    detail::FunctionRef<void(std::span<Edge>, u32*)> visit) {
  const u64 part_size = edges_per_part(graph);
  const bool is_undirected = graph.direction == Direction::undirected;
  counters.resize((graph.edges.size() + part_size - 1) / part_size);
  for_each_block(graph.edges.size(), part_size, [&](u64 begin, u64 end) {
    LargeArray& part = counters[begin / part_size];
    if (!part) {
      part = make_large_array(graph.node_count);
      std::fill_n(part.get(), graph.node_count, 0U);
    }
    std::array<Edge, 2 * kEdgesPerBatch> arcs{};
    for (u64 first = begin; first < end; first += kEdgesPerBatch) {
      std::size_t count = 0;
      for (const Edge edge : std::span(graph.edges).subspan(first, std::min(kEdgesPerBatch, end - first))) {
        __builtin_prefetch(&part[edge.target], 1);
        arcs[count++] = edge;
        if (!is_undirected) continue;
        __builtin_prefetch(&part[edge.source], 1);
        arcs[count++] = {edge.target, edge.source};
      }
      visit(std::span(arcs).first(count), part.get());
    }
  });
}

// A counting sort, so nodes of one degree keep their order.
std::vector<u32> number_by_falling(const std::vector<u32>& degrees) {
  std::vector<u32> next(degrees.empty() ? 0 : std::size_t{std::ranges::max(degrees)} + 1);
  for (const u32 degree : degrees) ++next[degree];
  std::exclusive_scan(next.rbegin(), next.rend(), next.rbegin(), u32{0});
  std::vector<u32> numbers(degrees.size());
  for (std::size_t node = 0; node < degrees.size(); ++node) numbers[node] = next[degrees[node]]++;
  return numbers;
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

}  // namespace

IncomingArcs::IncomingArcs(const Graph& graph) : is_symmetric_(!graph.is_directed()) {
  const detail::GraphState& state = *detail::Handles::state(graph);
  const u64 arc_count = graph.edge_count() * (is_symmetric_ ? 2 : 1);
  if (arc_count > std::numeric_limits<u32>::max()) {
    throw detail::bad_argument("graph", "the number of arcs", "less than 2^32", std::to_string(arc_count),
                               ErrorCode::too_large);
  }

  Counters counters;
  for_each_batch(state, counters, [](std::span<Edge> arcs, u32* counts) {
    for (const Edge arc : arcs) ++counts[arc.target];
  });
  std::vector<u32> degrees(state.node_count);
  for_each_block(state.node_count, kNodesPerBlock, [&](u64 begin, u64 end) {
    for (const LargeArray& part : counters) {
      for (u64 node = begin; node < end; ++node) degrees[node] += part[node];
    }
  });

  row_of_node_ = number_by_falling(degrees);
  starts_.resize(degrees.size() + 1);
  for (std::size_t node = 0; node < degrees.size(); ++node) starts_[row_of_node_[node]] = degrees[node];
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), u32{0});

  // Each count becomes the place where its part writes in that node's row.
  for_each_block(state.node_count, kNodesPerBlock, [&](u64 begin, u64 end) {
    for (u64 node = begin; node < end; ++node) {
      u32 place = starts_[row_of_node_[node]];
      for (const LargeArray& part : counters) place += std::exchange(part[node], place);
    }
  });
  sources_ = make_large_array(arc_count);
  for_each_batch(state, counters, [&](std::span<Edge> arcs, u32* places) {
    for (Edge& arc : arcs) arc.source = row_of_node_[arc.source];
    for (Edge& arc : arcs) arc.target = places[arc.target]++;
    for (const Edge arc : arcs) __builtin_prefetch(&sources_[arc.target], 1);
    for (const auto [source, place] : arcs) sources_[place] = source;
  });
  counters.clear();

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
