#pragma once

#include <reprise/types.hpp>

namespace reprise::detail {

constexpr u64 kibibytes(u64 count) { return count << 10U; }
constexpr u64 mebibytes(u64 count) { return count << 20U; }

constexpr u64 round_up(u64 value, u64 step) { return (value + step - 1) / step * step; }

/// Folds `value` into a running hash.
constexpr u64 mix(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return (hash ^ (hash >> 29U)) + 1;
}

}  // namespace reprise::detail
