#pragma once

// A kernel that multiplies one pair of matrices by tiles, for tests of any way to run it.

#include <ostream>

#include "conformance/products/numbers.hpp"

namespace reprise::test {

struct TileProduct {
  ScalarType type = ScalarType::f16;
  u32 rows = 0;
  u32 columns = 0;
  /// Of a tile. The matrices take three turns, and end short of the tiles on every axis.
  u32 inner = 0;
  u32 group_size = 0;
  bool a_is_transposed = false;
  bool b_is_transposed = false;
  /// The operands fall short of the tiles only in the last turn, and not on their other side.
  bool fills_tiles = false;

  friend std::ostream& operator<<(std::ostream& stream, const TileProduct& product);
};

/// Of `f16`, `bf16`, `f32`, `f64` or `i32`.
AnyKernel kernel_for(const TileProduct& product, Bounds bounds = Bounds::on);
/// Runs `kernel` in its place. Rows that are `skew` elements longer than they need be are not aligned.
testing::AssertionResult multiplies_rightly(const Stream& stream, const TileProduct& product, const AnyKernel& kernel,
                                            u32 skew = 0);

/// `a * b * b`, for `a` of 64 by 32, with the first product made twice in a loop and never stored.
AnyKernel twice_by_rows();
/// Of that kernel, or of one that was made from it.
std::vector<f32> results_by_rows(const Stream& stream, const AnyKernel& kernel);

}  // namespace reprise::test
