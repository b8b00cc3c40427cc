#pragma once

// What the kernels of the sort share: the order of keys, and the buffers that a pass moves between.

#include "primitives/call_checks.hpp"
#include "primitives/method.hpp"

namespace reprise::primitives {

inline constexpr u32 kDigitBits = 8;
inline constexpr u32 kDigits = 1U << kDigitBits;

/// Turns keys into unsigned integers that ascend in the order asked for. `flip` reverses them, and `mask` has the bits
/// that are compared; both are arguments, so one kernel serves every order.
struct KeyOrder {
  AnyVal flip;
  AnyVal mask;

  /// A `u64` for keys of that size, and otherwise a `u32`.
  [[nodiscard]] AnyVal rank_of(const AnyVal& key) const;
};

inline AnyVal digit_of(const AnyVal& rank, const AnyVal& shift) {
  return (rank >> shift.to(rank.type())).to<u32>() & (kDigits - 1);
}

/// Keys, and what moves with them: an empty buffer where nothing does, or where indices are yet to be made.
struct Pairs {
  AnyBuffer keys;
  AnyBuffer values;
};

/// One call of a sort, with its arguments checked.
struct SortJob {
  Payload payload;
  Pairs from;
  Pairs to;
  Extent extent;
  u32 key_bits;
  u64 flip;
  u64 mask;
};

/// For rows of at most `longest_short_row`, in one launch.
void sort_short_rows(const Stream& stream, const SortJob& job);
u32 longest_short_row(const Method& method);
/// For any rows, a digit at a time from the least significant.
void radix_sort(const Stream& stream, const Method& method, const SortJob& job);

}  // namespace reprise::primitives
