#pragma once

#include <span>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// What is known of the bits of an integer or a bool, read as an unsigned number.
struct ValueRange {
  u64 low = 0;
  u64 high = ~u64{0};
  /// At least this many of the lowest bits are zero.
  u32 trailing_zeros = 0;
};

/// The greatest bits of `type` that are not a negative number.
constexpr u64 greatest_positive(ScalarType type) {
  return type == ScalarType::boolean ? 1 : truncate(~u64{0}, type) >> (is_signed(type) ? 1U : 0U);
}

constexpr bool is_never_negative(const ValueRange& range, ScalarType type) {
  return range.high <= greatest_positive(type);
}

/// The range of the results of `instruction`, given that of every value before it.
ValueRange range_of(const Instruction& instruction, const Kernel& kernel, std::span<const ValueRange> ranges);

}  // namespace reprise::ir
