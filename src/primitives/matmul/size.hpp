#pragma once

#include <reprise/scalar.hpp>

namespace reprise::primitives {

/// A size, stride or offset in elements, known now or at replay, with what a kernel may assume of it. Kernels are
/// specialised on whether it is known to be 0 or 1, on `multiple_of`, and on the magnitude of `typical`.
struct Size {
  Size() = default;
  template <detail::Integer T>
  Size(T known) : Size(Scalar<i64>(known), 0) {}
  /// If `scalar` is known, the other two are taken from it. If not, `example` only steers the choice of a kernel, and
  /// any value is computed rightly. `factor` is a promise, and a power of two.
  Size(const Scalar<i64>& scalar, i64 example, u32 factor = 1) : value(scalar), typical(example), multiple_of(factor) {
    if (!scalar.is_known()) return;
    typical = scalar.value();
    multiple_of = 1U << static_cast<u32>(__builtin_ctzll(static_cast<u64>(typical) | kLargestFactor));
  }

  [[nodiscard]] bool is(i64 number) const { return value.is_known() && typical == number; }

  /// No kernel gains from a promise of more.
  static constexpr u32 kLargestFactor = 16;

  Scalar<i64> value;
  i64 typical = 0;
  u32 multiple_of = kLargestFactor;
};

}  // namespace reprise::primitives
