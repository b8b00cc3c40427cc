#pragma once

#include <reprise/stream.hpp>

#include "graph/incoming_arcs.hpp"
#include "graph/tiling.hpp"

namespace reprise::graph {

/// A graph's incoming arcs on a device, for adding up a value over each node's predecessors. The order of adding
/// depends only on the graph and the subgroup size.
class IncomingSums {
 public:
  IncomingSums(const Stream& stream, const IncomingArcs& arcs);

  /// The sum of `values` over each row. The result ends with the last row that has an arc.
  [[nodiscard]] Buffer<const f32> operator()(const Stream& stream, const Buffer<const f32>& values,
                                             Bounds bounds) const;

 private:
  struct ResidentTiling {
    ResidentTiling() = default;
    ResidentTiling(const Stream& stream, const Tiling& tiling);
    void sum(const Stream& stream, const Buffer<const f32>& values, const Buffer<f32>& sums, Bounds bounds) const;

    Buffer<const Tile> tiles;
    Buffer<const u32> entries;
  };

  // The first rows, the hubs, are too long for one group each. They are cut into pieces, whose sums a second pass adds.
  u32 hub_count_ = 0;
  u32 piece_count_ = 0;
  u32 row_count_ = 0;
  ResidentTiling pieces_and_rows_;
  ResidentTiling hubs_;
};

/// One more than the index of the last value above `floor`, or zero.
u32 end_of_those_above(u32 floor, std::span<const u32> values);

}  // namespace reprise::graph
