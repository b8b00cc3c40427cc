#include "graph/incoming_sums.hpp"

#include <reprise/kernel.hpp>

#include <algorithm>
#include <numeric>

#include "graph/kernel_for.hpp"

namespace reprise::graph {
namespace {

// 32 steps. A longer piece would hold up the launch, round more, and at last meet lavapipe's limit on loops.
constexpr u32 kPieceLength = 32 * kEntriesPerStep;

// Leaves the total of each run of `lanes` invocations in the first of them. Both it and the subgroup size are powers
// of two, and either may be the greater.
void add_across_lanes(Var<f32>& sum, const Val<u32>& lanes) {
  Var<u32> distance(1);
  while_([&] { return distance < min(lanes, subgroup_size()); },
         [&] {
           sum += subgroup_shuffle(sum, subgroup_lane() ^ distance);
           distance *= 2;
         });
  const Shared<f32> partial(kTileLanes);
  if_(lanes > subgroup_size(), [&] {
    partial[local_id()] = sum;
    barrier();
    if_((local_id() & (lanes - 1)) == 0, [&] {
      for_(subgroup_size(), lanes, subgroup_size(), [&](Val<u32> lane) { sum += partial[local_id() + lane]; });
    });
  });
}

void sum_tile(Span<const Tile> tiles, Span<const u32> entries, Span<const f32> values, Span<f32> sums) {
  const Val<Tile> tile = tiles.load_wide(group_id());
  Var<f32> sum(0);
  for_(tile.get(&Tile::first_step), tile.get(&Tile::end_step), [&](Val<u32> step) {
    const auto sources = entries.load_wide<kEntriesPerLoad>(step * kEntriesPerStep + local_id() * kEntriesPerLoad);
    // Padding is out of range, so the comparison that bounds would cost anyway also skips it.
    const auto value = [&](u32 at) { return values.load_or(sources[constant(at)], 0.0F); };
    sum += (value(0) + value(1)) + (value(2) + value(3));
  });
  const Val<u32> lane_bits = tile.get(&Tile::lane_bits);
  const Val<u32> lanes = constant(1U) << lane_bits;
  add_across_lanes(sum, lanes);
  const Val<u32> row = tile.get(&Tile::first_row) + (local_id() >> lane_bits);
  if_(((local_id() & (lanes - 1)) == 0) & (row < sums.size()), [&] { sums[row] = sum; });
}

}  // namespace

u32 end_of_those_above(u32 floor, std::span<const u32> values) {
  return static_cast<u32>(values.rend() -
                          std::find_if(values.rbegin(), values.rend(), [&](u32 value) { return value > floor; }));
}

IncomingSums::ResidentTiling::ResidentTiling(const Stream& stream, const Tiling& tiling)
    : tiles(stream.upload(tiling.tiles)), entries(stream.upload(std::span(tiling.entries.get(), tiling.entry_count))) {}

void IncomingSums::ResidentTiling::sum(const Stream& stream, const Buffer<const f32>& values, const Buffer<f32>& sums,
                                       Bounds bounds) const {
  static_assert(kTileLanes == GroupSize().x);
  if (tiles.size() == 0) return;
  stream.launch(kernel_for<sum_tile>("sum_tile", bounds), groups(tiles.size()), tiles, entries, values,
                overwrite(sums));
}

IncomingSums::IncomingSums(const Stream& stream, const IncomingArcs& arcs)
    : hub_count_(end_of_those_above(kPieceLength, arcs.row_lengths())),
      row_count_(end_of_those_above(0, arcs.row_lengths())) {
  std::vector<std::span<const u32>> pieces;
  std::vector<u32> first_piece{0};
  for (u32 hub = 0; hub < hub_count_; ++hub) {
    for (std::span<const u32> rest = arcs.row(hub); !rest.empty(); rest = rest.subspan(pieces.back().size())) {
      pieces.push_back(rest.first(std::min<std::size_t>(rest.size(), kPieceLength)));
    }
    first_piece.push_back(static_cast<u32>(pieces.size()));
  }
  piece_count_ = first_piece.back();

  pieces_and_rows_ = {stream, tile_rows(piece_count_ + row_count_, [&](u32 index) {
                        if (index < piece_count_) return pieces[index];
                        return index < piece_count_ + hub_count_ ? std::span<const u32>()
                                                                 : arcs.row(index - piece_count_);
                      })};
  std::vector<u32> piece_numbers(piece_count_);
  std::iota(piece_numbers.begin(), piece_numbers.end(), 0U);
  hubs_ = {stream, tile_rows(hub_count_, [&](u32 hub) {
             return std::span<const u32>(piece_numbers.data() + first_piece[hub],
                                         piece_numbers.data() + first_piece[hub + 1]);
           })};
}

Buffer<const f32> IncomingSums::operator()(const Stream& stream, const Buffer<const f32>& values, Bounds bounds) const {
  const Buffer<f32> sums = stream.alloc<f32>(u64{piece_count_} + row_count_);
  pieces_and_rows_.sum(stream, values, sums, bounds);
  hubs_.sum(stream, sums.slice(0, piece_count_), sums.slice(piece_count_, hub_count_), bounds);
  return sums.slice(piece_count_, row_count_);
}

}  // namespace reprise::graph
