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
  /// The sums lie as `RowLayout` says, whatever the back end would choose. For 16-bit floats.
  bool is_by_rows = false;
  /// By rows, `a` is not in memory: its elements follow the sums as operands, in `f32` and in that layout.
  bool a_is_held = false;
  /// In a loop whose body does nothing else with the sums: the product may go on reading its tiles until the next
  /// turn's is made, or the loop ends.
  bool may_lag = false;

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

/// Each four neighbours hold two whole rows, so a group has twice as many invocations as the sums have rows. Matrix
/// units that lay sums out like this take them back as an operand.
struct RowLayout {
  static constexpr u32 kTeamSize = 4;
  static constexpr u32 kRowsApart = 8;
  static constexpr u32 kMostHeldColumns = 128;

  template <class Number>
  static Number first_row(const Number& self) {
    return (self >> 5U) * 16U + ((self >> 2U) & 7U);
  }
  template <class Number>
  static Number first_column(const Number& self) {
    return (self & 3U) * 2U;
  }
  /// Which of its two rows an invocation's sum of that number is in, and how far from its first column.
  static constexpr u32 side_of(u32 held) { return held / 2 % 2; }
  static constexpr u32 column_of(u32 held) { return held / 4 * 8 + held % 2; }
};

/// Why no tile can be stored with this type and these rows and columns, or nothing.
std::string mistake_in_tile(const TileShape& shape);
/// The same for sums that are spread over a group.
std::string mistake_in_sums(const TileShape& shape, GroupSize group);

}  // namespace reprise::ir
