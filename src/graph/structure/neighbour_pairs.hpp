#pragma once

// A graph as the pairs of distinct nodes that have an edge between them, and what the edges of each pair amount to.

#include "graph/run/run.hpp"

namespace reprise::graph {

inline constexpr View kPairsView{Orientation::both, true};

struct NeighbourPairs {
  /// Each pair is an arc from both of its nodes.
  Buffer<const u32> offsets;
  Buffer<const u32> neighbours;
  /// For each arc, in how many directions its pair has an edge: 1 or 2. Empty, though a buffer, where each counts as 1.
  Buffer<const u8> directions;
};

/// `directions` is empty unless it is asked for and the graph is directed.
NeighbourPairs place_pairs(const Run& run, bool with_directions);

/// For each node, its row's length with each arc counting for its `directions`.
Buffer<u32> count_pair_ends(const Run& run, const NeighbourPairs& pairs);

/// For each arc, the sum over its pair's directions of the cube root of the weight over the graph's greatest. Parallel
/// edges add up. Throws `invalid_argument` if the greatest is zero.
Buffer<const f32> place_cube_roots(const Run& run);

}  // namespace reprise::graph
