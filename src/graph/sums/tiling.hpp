#pragma once

// Rows of node numbers, laid out so that a group reads them with wide, adjacent loads and no offsets.

#include <reprise/detail/function_ref.hpp>
#include <reprise/types.hpp>

#include <span>
#include <vector>

#include "graph/large_array.hpp"

namespace reprise::graph {

inline constexpr u32 kTileLanes = 256;
inline constexpr u32 kEntriesPerLoad = 4;
/// What a group reads at once: one load for each lane.
inline constexpr u32 kEntriesPerStep = kTileLanes * kEntriesPerLoad;
/// Pads a row to the length of its tile.
inline constexpr u32 kNoEntry = ~u32{0};

/// One group's work: `kTileLanes >> lane_bits` adjacent rows, each shared by `1 << lane_bits` adjacent lanes.
struct Tile {
  u32 first_step;
  u32 end_step;
  u32 first_row;
  u32 lane_bits;
};

struct Tiling {
  std::vector<Tile> tiles;
  LargeArray entries;
  std::size_t entry_count = 0;
};

/// There is little padding if adjacent rows have like lengths. Throws `too_large` past 2^32 - 1 entries.
Tiling tile_rows(u32 row_count, detail::FunctionRef<std::span<const u32>(u32)> row, u32 padding = kNoEntry);

/// The two halves of `tile_rows`.
std::vector<Tile> plan_tiles(u32 row_count, detail::FunctionRef<u64(u32)> length);
Tiling fill_tiles(std::vector<Tile> tiles, u32 row_count, detail::FunctionRef<std::span<const u32>(u32)> row,
                  u32 padding);

}  // namespace reprise::graph
