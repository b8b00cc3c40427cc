#include "ir/tiles.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/numbers.hpp"

namespace reprise::ir {

TileShape TileShape::of(const Instruction& instruction) {
  const auto field = [&](u32 first, u32 bits) {
    return static_cast<u32>(instruction.immediate >> first) & ((1U << bits) - 1);
  };
  return {static_cast<ScalarType>(field(48, 8)),
          field(0, 16),
          field(16, 16),
          field(32, 16),
          field(56, 1) != 0,
          field(57, 1) != 0,
          field(58, 1) != 0,
          field(59, 1) != 0,
          field(60, 1) != 0};
}

u64 TileShape::immediate() const {
  return u64{rows} | u64{columns} << 16U | u64{inner} << 32U | static_cast<u64>(type) << 48U |
         u64{a_is_transposed} << 56U | u64{b_is_transposed} << 57U | u64{is_by_rows} << 58U | u64{a_is_held} << 59U |
         u64{may_lag} << 60U;
}

// Matrix units may want a chunk of padding after each row. Plain code wants one after every fourth.
u32 TileShape::footprint() const {
  const u32 padding = (is_half(type) ? rows : rows / 4) * chunk();
  return static_cast<u32>(detail::round_up(rows * columns + padding, kTileAlignmentBytes / size_bytes(type)));
}

std::string mistake_in_tile(const TileShape& shape) {
  if (!is_float(shape.type) && !(is_integer(shape.type) && size_bytes(shape.type) >= 4)) {
    return "expected tiles of floats, or of integers of 32 or 64 bits";
  }
  const auto is_side = [](u32 side) {
    return std::has_single_bit(side) && side >= kLeastTileSide && side <= kMostTileSide;
  };
  if (is_side(shape.rows) && is_side(shape.columns)) return "";
  return fmt::format("expected a tile's sides to be powers of two from {} to {}, received ({}, {})", kLeastTileSide,
                     kMostTileSide, shape.rows, shape.columns);
}

std::string mistake_in_sums(const TileShape& shape, GroupSize group) {
  if (std::string mistake = mistake_in_tile(shape); !mistake.empty()) return mistake;
  if (!std::has_single_bit(group.x) || group.y != 1 || group.z != 1) {
    return fmt::format("expected a group on one axis whose size is a power of two, received ({}, {}, {})", group.x,
                       group.y, group.z);
  }
  if (shape.is_by_rows ? !is_half(shape.type) || group.x != 2 * shape.rows ||
                             (shape.a_is_held && shape.inner > RowLayout::kMostHeldColumns)
                       : shape.a_is_held) {
    return "expected sums by rows to be of 16-bit floats, with two invocations for each row";
  }
  const u32 held = shape.rows * shape.columns / group.x;
  if (held >= 1 && held <= kMostTileSums) return "";
  return fmt::format("expected 1 to {} sums for each invocation, received ({}, {}) for a group of {}", kMostTileSums,
                     shape.rows, shape.columns, group.x);
}

}  // namespace reprise::ir
