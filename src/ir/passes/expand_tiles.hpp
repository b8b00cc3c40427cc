#pragma once

#include <vector>

#include "ir/math/expression.hpp"
#include "ir/tiles.hpp"

namespace reprise::ir {

/// One way to lay tiles out and multiply them. Each function emits the code for one instruction.
class TileCode {
 public:
  using Values = std::vector<math::Expr>;

  /// A `tile_multiply`, whose starts are aligned and in range.
  struct Product {
    TileShape shape;
    u32 memory;
    math::Expr a_start;
    math::Expr b_start;
    /// If it is held.
    Values a = {};
  };

  /// In every layout, rows that are a multiple of this apart are a fixed distance apart.
  static constexpr u32 kRowPeriod = 8;

  virtual ~TileCode() = default;

  [[nodiscard]] virtual bool has_type(ScalarType type) const = 0;
  /// Whether sums of that shape can be spread over a group of that size.
  [[nodiscard]] virtual bool can_spread(const TileShape& shape, u32 group_size) const = 0;
  [[nodiscard]] virtual math::Expr index(const TileShape& shape, math::Expr row, math::Expr column) const = 0;
  /// The row, or else the column, of each sum that the invocation holds.
  [[nodiscard]] virtual Values positions(Builder& builder, const TileShape& shape, bool of_rows) const = 0;
  [[nodiscard]] virtual Values multiply(const Product& product, Values sums) const = 0;
};

/// No check guards the accesses to a whole tile, so this keeps them inside the array whatever `start` is.
math::Expr safe_start(math::Expr start, const TileShape& tile, const Memory& memory);

/// Replaces the tile instructions of each type of which `code` can do them all. Gives whether it replaced any.
bool expand_tiles(Kernel& kernel, const TileCode& code);

}  // namespace reprise::ir
