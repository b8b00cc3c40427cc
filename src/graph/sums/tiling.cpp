#include "graph/sums/tiling.hpp"

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "graph/parallel.hpp"

namespace reprise::graph {
namespace {

using Row = detail::FunctionRef<std::span<const u32>(u32)>;
using Length = detail::FunctionRef<u64(u32)>;

constexpr u64 kTilesPerBlock = 64;

// A row gets more lanes rather than more steps than this. Longer tiles have less padding and more rows that share cache
// lines: on an H100, 32 steps take a sixth less time than 8 for 128 million entries. But a device needs enough tiles.
u64 preferred_steps_for(u32 row_count, Length length) {
  constexpr u64 kEnoughTiles = 2048;
  u64 entry_count = 0;
  for (u32 index = 0; index < row_count; ++index) entry_count += length(index);
  return std::clamp<u64>(entry_count / kEntriesPerStep / kEnoughTiles, 8, 32);
}

u32 end_row_of(const Tile& tile, u32 row_count) {
  return tile.first_row + std::min(kTileLanes >> tile.lane_bits, row_count - tile.first_row);
}

// With the fewest lanes a row that keep it within the preferred steps.
Tile next_tile(u32 first_step, u32 first_row, u32 row_count, Length length, u64 preferred_steps) {
  for (Tile tile{.first_step = first_step, .first_row = first_row, .lane_bits = 0};; ++tile.lane_bits) {
    const u64 row_entries_per_step = kEntriesPerLoad << tile.lane_bits;
    u64 steps = 0;
    for (u32 index = first_row; index < end_row_of(tile, row_count) && steps <= preferred_steps; ++index) {
      steps = std::max(steps, (length(index) + row_entries_per_step - 1) / row_entries_per_step);
    }
    tile.end_step = first_step + static_cast<u32>(steps);
    if (steps <= preferred_steps || (1U << tile.lane_bits) == kTileLanes) return tile;
  }
}

// Adjacent lanes get adjacent entries, which in a sorted row are often in one cache line.
void fill_tile(const Tile& tile, u32 row_count, Row row, u32 padding, u32* entries) {
  u32* const begin = entries + std::size_t{tile.first_step} * kEntriesPerStep;
  std::fill(begin, entries + std::size_t{tile.end_step} * kEntriesPerStep, padding);
  const std::size_t lane_mask = (std::size_t{1} << tile.lane_bits) - 1;
  for (u32 index = tile.first_row; index < end_row_of(tile, row_count); ++index) {
    const std::size_t first_lane = std::size_t{index - tile.first_row} << tile.lane_bits;
    const std::span<const u32> values = row(index);
    for (std::size_t at = 0; at < values.size(); ++at) {
      const std::size_t lane = first_lane + (at & lane_mask);
      const std::size_t turn = at >> tile.lane_bits;
      begin[turn / kEntriesPerLoad * kEntriesPerStep + lane * kEntriesPerLoad + turn % kEntriesPerLoad] = values[at];
    }
  }
}

}  // namespace

std::vector<Tile> plan_tiles(u32 row_count, Length length) {
  const u64 preferred_steps = preferred_steps_for(row_count, length);
  std::vector<Tile> tiles;
  for (u32 first_row = 0, first_step = 0; first_row < row_count;) {
    const Tile& tile = tiles.emplace_back(next_tile(first_step, first_row, row_count, length, preferred_steps));
    first_row = end_row_of(tile, row_count);
    first_step = tile.end_step;
  }
  return tiles;
}

Tiling tile_rows(u32 row_count, Row row, u32 padding) {
  return fill_tiles(plan_tiles(row_count, [&](u32 index) { return u64{row(index).size()}; }), row_count, row, padding);
}

Tiling fill_tiles(std::vector<Tile> tiles, u32 row_count, Row row, u32 padding) {
  Tiling tiling{.tiles = std::move(tiles)};
  if (!tiling.tiles.empty()) tiling.entry_count = std::size_t{tiling.tiles.back().end_step} * kEntriesPerStep;
  if (tiling.entry_count > std::numeric_limits<u32>::max()) {
    throw detail::bad_argument("graph", "the number of arcs", "less than 2^32 with padding", "more",
                               ErrorCode::too_large);
  }
  tiling.entries = make_large_array(tiling.entry_count);
  for_each_block(tiling.tiles.size(), kTilesPerBlock, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) {
      fill_tile(tiling.tiles[index], row_count, row, padding, tiling.entries.get());
    }
  });
  return tiling;
}

}  // namespace reprise::graph
