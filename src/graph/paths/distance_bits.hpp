#pragma once

// Distances that are not negative are kept as the bits of their `f32`, which integer atomics put in the same order.

#include <reprise/kernel.hpp>

namespace reprise::graph {

inline constexpr u32 kInfiniteBits = 0x7F800000;
/// Sums stop here, so that a node that is too far can be told from one that is not reached.
inline constexpr u32 kFarthestBits = kInfiniteBits - 1;

/// The distance at the far end of an arc. With a `least_step` of 1 it is greater however small the weight, so that
/// shortest paths have no cycles.
inline Val<u32> extend(const Val<u32>& distance, const Val<f32>& weight, const Val<u32>& least_step) {
  return min(max(bit_cast<u32>(bit_cast<f32>(distance) + weight), distance + least_step), kFarthestBits);
}

}  // namespace reprise::graph
