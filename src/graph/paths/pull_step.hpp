#pragma once

// The step of a `LevelSearch` in which items look for a parent. Any neighbour that was reached before the step is in
// the frontier, and rows are sorted, so the first that an item finds is its parent.

#include "graph/paths/level_search.hpp"

namespace reprise::graph {

struct PullBuffers {
  Buffer<const LevelState> state;
  Buffer<const u32> has_arcs_in;
  /// Scratch, with a bit for each item.
  Buffer<u32> is_reached;
  Buffer<u32> counters;
  Buffer<Piece> queue;
  Buffer<u32> depths;
  Buffer<u32> parents;
};

/// Sets the bits of the items whose rows are not empty.
void mark_items_with_arcs(const Stream& stream, const SearchShape& shape, const Buffer<const u32>& offsets,
                          const Buffer<u32>& bits);

/// It does nothing unless the state says to pull.
void pull_level(const Stream& stream, const SearchShape& shape, const SearchArcs& arcs, const PullBuffers& buffers);

}  // namespace reprise::graph
