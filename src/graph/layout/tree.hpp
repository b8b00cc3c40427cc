#pragma once

#include "graph/layout/body.hpp"

namespace reprise::graph::force {

/// Bodies along a Hilbert curve, in runs of 8, in runs of four of those, and so on. Its shape follows from their number
/// alone, so it needs no pointers or atomics, and is as deep for a settled layout with its dense clusters as for a
/// fresh one.
///
/// The children of cell `c` are `4 c` to `4 c + 3`, and the top cells are 4 to 7. What is not needed to fill a run has
/// no mass and no radius.
struct Tree {
  static constexpr u32 kLeafSize = 8;
  static constexpr u32 kFirstCell = 4;

  /// The index that each body had.
  Buffer<u32> order;
  Buffer<Body> bodies;
  /// Each cell's mass, at its centre of mass.
  Buffer<Body> cells;
  /// No body of a cell is further from that centre.
  Buffer<f32> radii;
  u32 first_leaf = kFirstCell;
};

/// There is at least one body.
Tree build_tree(const Stream& stream, const Buffer<const Body>& bodies, u32 dimensions);

}  // namespace reprise::graph::force
