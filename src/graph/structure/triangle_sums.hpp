#pragma once

#include <limits>

#include "graph/structure/neighbour_pairs.hpp"

namespace reprise::graph {

/// What a triangle adds, and to which of its nodes.
enum class TriangleTerm : u8 {
  /// 1, to one of them.
  once,
  /// 1, to each.
  each,
  /// The product of its three pairs' `directions`, to each.
  product,
  /// To each, the `directions` of the pair that the other two are.
  opposite,
};

/// For each node, the sum of its terms. It reports progress. Tests lower `most_in_table`, to reach with a small graph
/// the rows that take several tables.
Buffer<u64> sum_triangles(const Run& run, const NeighbourPairs& pairs, TriangleTerm term,
                          u32 most_in_table = std::numeric_limits<u32>::max());

/// Calls `launch(first, length)` for slices of the numbers under `count`, over which the work of intersecting the rows
/// of `arc_count` arcs is spread, and between them reports progress.
void for_each_slice(const Run& run, u64 count, u64 arc_count, detail::FunctionRef<void(u32, u32)> launch);

}  // namespace reprise::graph
