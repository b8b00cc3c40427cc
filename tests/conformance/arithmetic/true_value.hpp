#pragma once

// What each operation should give, by the host's arithmetic. Nothing here comes from the reference back end.

#include "calculation.hpp"

namespace reprise::test {

/// Holds any 64-bit integer, and at least 11 more bits than an `f64`.
using Real = long double;

struct FloatFormat {
  int digits;
  /// Of the greatest finite number. That of the least normal one is `1 - greatest_exponent`.
  int greatest_exponent;
};

FloatFormat format_of(ScalarType type);
Real least_normal(ScalarType type);
Real unit_in_last_place(Real value, ScalarType type);
/// The bits of `value` in a float type, rounded once.
u64 nearest_bits(Real value, ScalarType type);
Real value_of(u64 bits, ScalarType type);

/// For an operation that gives a float.
Real true_value(ir::Operation operation, const Operands& operands);
/// For one that gives an integer or a bool.
u64 true_bits(ir::Operation operation, const Operands& operands);

}  // namespace reprise::test
