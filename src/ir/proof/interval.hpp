#pragma once

// The values that an integer or a bool can take in one launch. Unlike a `ValueRange`, an interval may pass through
// zero in an unsigned type, as an index does that adds a negative stride.

#include <array>

#include "ir/evaluate.hpp"

namespace reprise::ir {

__extension__ using Wide = __int128;

/// The value's bits are those of some number from `low` to `high`.
struct Interval {
  Wide low = 0;
  Wide high = 0;
  /// At least this many of the lowest bits are zero.
  u32 trailing_zeros = 0;

  [[nodiscard]] bool is_exact() const { return low == high; }
};

Interval anything(ScalarType type);
Interval exactly(u64 bits, ScalarType type);
/// The numbers that those bits mean in `type`, which can then be compared.
Interval as_numbers(const Interval& interval, ScalarType type);
/// For a value that lies in both. Where none can, it gives one of them.
Interval intersect(const Interval& a, const Interval& b, ScalarType type);

/// What arithmetic on integers and bools can give. Nothing is known of a division unless its divisor is positive.
Interval interval_of(const Operation& operation, const std::array<Interval, 3>& operands);

}  // namespace reprise::ir
