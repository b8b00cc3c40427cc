#include "graph/sums/tiled_rows.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"
#include "graph/sums/incoming_arcs.hpp"

namespace reprise::graph {
namespace {

// One more than the index of the last value above `floor`, or zero.
u32 end_of_those_above(u32 floor, std::span<const u32> values) {
  return static_cast<u32>(values.rend() -
                          std::find_if(values.rbegin(), values.rend(), [&](u32 value) { return value > floor; }));
}

// The hubs' pieces, and then the rows, among which the hubs are empty.
template <class Row>
Tiling tile_pieces_and_rows(const RowLayout& layout, Row row, u32 padding) {
  std::vector<std::span<const u32>> pieces;
  for (u32 hub = 0; hub < layout.hub_count; ++hub) {
    for (std::span<const u32> rest = row(hub); !rest.empty(); rest = rest.subspan(pieces.back().size())) {
      pieces.push_back(rest.first(std::min<std::size_t>(rest.size(), kPieceLength)));
    }
  }
  const auto piece_or_row = [&](u32 index) {
    if (index < layout.piece_count) return pieces[index];
    return index < layout.piece_count + layout.hub_count ? std::span<const u32>() : row(index - layout.piece_count);
  };
  return tile_rows(layout.piece_count + layout.row_count, piece_or_row, padding);
}

}  // namespace

TiledRows lay_out_rows(RowLayout layout) {
  layout.hub_count = end_of_those_above(kPieceLength, layout.lengths);
  layout.row_count = end_of_those_above(0, layout.lengths);
  layout.linked_count = std::max(layout.row_count, end_of_those_above(0, layout.out_degrees));

  std::vector<u32> first_piece{0};
  for (u32 hub = 0; hub < layout.hub_count; ++hub) {
    first_piece.push_back(first_piece.back() +
                          static_cast<u32>((u64{layout.lengths[hub]} + kPieceLength - 1) / kPieceLength));
  }
  layout.piece_count = first_piece.back();
  std::vector<u32> piece_numbers(layout.piece_count);
  std::iota(piece_numbers.begin(), piece_numbers.end(), 0U);
  Tiling hubs = tile_rows(layout.hub_count, [&](u32 hub) {
    return std::span<const u32>(piece_numbers.data() + first_piece[hub], piece_numbers.data() + first_piece[hub + 1]);
  });

  return {.layout = std::move(layout),
          .hub_tiles = HostArray::own(std::move(hubs.tiles)),
          .hub_entries = HostArray::own(std::move(hubs.entries), hubs.entry_count)};
}

TiledRows tile_incoming_rows(const Graph& graph, Orientation orientation) {
  const IncomingArcs arcs(graph, orientation);
  TiledRows tiled = lay_out_rows({.orientation = orientation,
                                  .row_of_node = arcs.row_of_node(),
                                  .lengths = arcs.row_lengths(),
                                  .out_degrees = arcs.out_degrees()});
  Tiling rows = tile_pieces_and_rows(tiled.layout, [&](u32 index) { return arcs.row(index); }, kNoEntry);
  tiled.layout.tiles = std::move(rows.tiles);
  tiled.entries = HostArray::own(std::move(rows.entries), rows.entry_count);
  return tiled;
}

bool merges_edges(const Graph& graph, const RowLayout& layout) {
  const std::vector<Edge>& edges = edges_of(graph).edges;
  u64 arc_count = edges.size();
  if (!graph.is_directed())
    arc_count += std::ranges::count_if(edges, [](Edge edge) { return edge.source != edge.target; });
  return std::accumulate(layout.lengths.begin(), layout.lengths.end(), u64{0}) < arc_count;
}

std::vector<f64> sum_out_weights(const Graph& graph, const RowLayout& layout) {
  const EdgeSet& set = edges_of(graph);
  std::vector<f64> by_node(set.node_count);
  for (std::size_t index = 0; index < set.edges.size(); ++index) {
    auto [source, target] = set.edges[index];
    if (layout.orientation == Orientation::out) std::swap(source, target);
    const f64 weight = set.weights.empty() ? 1 : set.weights[index];
    by_node[source] += weight;
    if (set.direction == Direction::undirected && target != source) by_node[target] += weight;
  }
  std::vector<f64> by_row(set.node_count);
  for (u32 node = 0; node < set.node_count; ++node) by_row[layout.row_of_node[node]] = by_node[node];
  return by_row;
}

HostArray tile_weights(const Graph& graph, const RowLayout& layout, const std::vector<f64>* out_weights) {
  const View view{layout.orientation};
  const std::span<const u32> offsets = graph.array(Array::offsets, view);
  const std::span<const u32> sources = graph.array(Array::neighbours, view);
  const std::span<const f32> weights = graph.array<f32>(Array::weights, view);
  std::vector<u32> starts(layout.lengths.size() + 1);
  std::inclusive_scan(layout.lengths.begin(), layout.lengths.end(), starts.begin() + 1);

  const LargeArray bits = make_large_array(starts.back());
  for_each_block(graph.node_count(), kRowsPerBlock, [&](u64 begin, u64 end) {
    std::vector<std::pair<u32, f64>> merged;
    for (u64 node = begin; node < end; ++node) {
      merged.clear();
      for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) {
        if (merged.empty() || sources[arc] != sources[arc - 1])
          merged.emplace_back(layout.row_of_node[sources[arc]], 0);
        merged.back().second += weights.empty() ? 1 : weights[arc];
      }
      std::ranges::sort(merged);
      u32 place = starts[layout.row_of_node[node]];
      for (const auto& [source, weight] : merged) {
        const f64 whole = out_weights != nullptr && weight > 0 ? (*out_weights)[source] : 1;
        bits[place++] = std::bit_cast<u32>(static_cast<f32>(weight / whole));
      }
    }
  });
  const auto row = [&](u32 index) { return std::span<const u32>(bits.get() + starts[index], layout.lengths[index]); };
  Tiling tiling = tile_pieces_and_rows(layout, row, std::bit_cast<u32>(0.0F));
  return HostArray::own<f32>(std::move(tiling.entries), tiling.entry_count);
}

}  // namespace reprise::graph
