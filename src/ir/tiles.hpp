#pragma once

// Matrix tiles. A tile of an operand lies in a shared array, and the sums of a product are spread over the group as
// ordinary values. Which element lies where is for each back end to choose, so kernels ask by `tile_index`, `tile_rows`
// and `tile_columns`.

#include <string>

#include "ir/kernel.hpp"

namespace reprise::ir {

inline constexpr u32 kLeastTileSide = 16;
inline constexpr u32 kMostTileSide = 512;
/// For each invocation.
inline constexpr u32 kMostTileSums = 128;
/// A tile's start in its array, and that array's size, are multiples of this.
inline constexpr u32 kTileAlignmentBytes = 1024;

/// A `store`'s `immediate` if it writes shared memory, and it and the load that feeds it may happen at any time before
/// the `await_copies` that covers them.
inline constexpr u64 kMayBeLate = 1;
inline constexpr u32 kMostPendingCopies = 15;

/// A `load`'s `immediate` if it is one of many that should be in flight together, whatever that costs in registers.
inline constexpr u64 kIsEager = 2;

/// The `immediate` of a tile instruction. `tile_index` has the sides of a tile as it is stored, the others those of the
/// sums, and only `tile_multiply` has the rest.
struct TileShape {
  /// Of the operands.
  ScalarType type = ScalarType::f32;
  u32 rows = 0;
  u32 columns = 0;
  u32 inner = 0;
  /// `a` is stored as `inner` by `rows`, and `b` as `columns` by `inner`.
  bool a_is_transposed = false;
  bool b_is_transposed = false;

  static TileShape of(const Instruction& instruction);
  [[nodiscard]] u64 immediate() const;

  /// The operands of a product, as they are stored.
  [[nodiscard]] TileShape a() const {
    return a_is_transposed ? TileShape{type, inner, rows} : TileShape{type, rows, inner};
  }
  [[nodiscard]] TileShape b() const {
    return b_is_transposed ? TileShape{type, columns, inner} : TileShape{type, inner, columns};
  }
  [[nodiscard]] ScalarType sum_type() const { return is_half(type) ? ScalarType::f32 : type; }
  /// The elements in 16 bytes. That many from a column that is a multiple of it are adjacent and aligned in any layout.
  [[nodiscard]] u32 chunk() const { return 16 / size_bytes(type); }
  /// The elements that a stored tile takes, with room for any back end's padding.
  [[nodiscard]] u32 footprint() const;
};

/// Why no tile can be stored with this type and these rows and columns, or nothing.
std::string mistake_in_tile(const TileShape& shape);
/// The same for sums that are spread over a group.
std::string mistake_in_sums(const TileShape& shape, GroupSize group);

}  // namespace reprise::ir
