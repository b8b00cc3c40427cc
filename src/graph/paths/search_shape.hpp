#pragma once

// How a search is laid on a device.
//
// Searches from several sources run side by side, each in a slot. An *item* is a node in a slot, numbered
// `slot * node_count + node`, so one search of a huge graph and a thousand of a small one are the same kernels.

#include "graph/run/run.hpp"

namespace reprise::graph {

inline constexpr u32 kSearchGroupSize = 256;
inline constexpr u32 kItemsPerWord = 32;
inline constexpr u32 kMostSlots = 1024;
/// The items that a group may find before it must look whether its store of them is full.
inline constexpr u32 kMostFoundAtOnce = 2048;
inline constexpr u32 kMostFoundByLane = kMostFoundAtOnce / kSearchGroupSize;

/// The working memory of weighted betweenness, which takes the most.
inline constexpr u64 kMostBytesPerItem = 72;

/// What kernels know of the shape.
struct SearchLayout {
  u32 node_count;
  /// These three are over all slots.
  u32 item_count;
  u32 arc_count;
  u32 most_pieces;
  /// Rows are cut into pieces of at most 2^piece_bits arcs, and 2^lane_bits neighbouring invocations share a piece.
  u32 piece_bits;
  u32 lane_bits;
  /// A frontier is narrow if its arcs and its pieces' lanes are no more than this. One group then goes on alone, from
  /// step to step, which saves the launches.
  u32 narrow_work;
};

struct SearchShape {
  /// For at most `source_count` sources at a time, in a view of `arc_count` arcs of a graph that has a node. Throws
  /// `too_large` if the pieces of one search cannot be numbered.
  SearchShape(const Run& run, u64 arc_count, u64 source_count = 1);

  /// The size of a buffer with a value for each item. Kernels take such values a word's worth at a time.
  [[nodiscard]] u64 padded_items() const noexcept { return u64{words()} * kItemsPerWord; }
  [[nodiscard]] u32 words() const noexcept { return (layout.item_count - 1) / kItemsPerWord + 1; }

  SearchLayout layout{};
  u32 slots = 1;
  /// Whether a group is one invocation, which a CPU runs as a plain loop.
  bool is_serial = false;
  /// Enough to fill the device.
  u32 groups = 1;
  /// The arcs that the device follows in the time that a few turns of a loop cost anyway.
  u32 cheap_arcs = 1;
};

}  // namespace reprise::graph
