#pragma once

// One pass of the radix sort: each tile moves its keys to their places in the order of one digit.

#include "primitives/sort/digits.hpp"

namespace reprise::primitives {

/// The words before those of the tiles, in a board that `scatter` is given. The first counts tickets.
inline constexpr u32 kBoardHeadWords = 32;

struct SortPass {
  TileShape shape;
  Payload payload;
  /// Whether tiles learn from each other, through `board`, how many of each digit come before them.
  bool is_one_pass;

  friend bool operator==(const SortPass&, const SortPass&) = default;
};

/// In a kernel: the keys of one tile. A row has tiles of its own, and those past a count on the device are empty.
struct RowTile {
  RowTile(const TileShape& shape, const AnyVal& tile, const AnyVal& row_length, const AnySpan& count);

  /// Where a table by row, then digit, then tile has this tile's entry.
  [[nodiscard]] AnyVal entry(const AnyVal& digit) const { return (row * kDigits + digit) * per_row + in_row; }

  AnyVal per_row;
  AnyVal row;
  AnyVal in_row;
  /// The first key's position in its row, and in the buffer.
  AnyVal column;
  AnyVal first;
  AnyVal length;
};

/// `moved` is the type of what moves with the keys between passes.
TileShape sort_shape(const Method& method, const SortJob& job, ElementType moved);

/// In one pass, `places` has the first place of each digit, and `board` has zeros: `kDigits` for each tile, after its
/// head. Otherwise `places` has the first place for each `RowTile::entry`, and `board` is unused.
void scatter(const Stream& stream, const SortPass& pass, const SortJob& job, const Pairs& from, const Pairs& to,
             const AnyBuffer& places, const AnyBuffer& board, u32 shift);

}  // namespace reprise::primitives
