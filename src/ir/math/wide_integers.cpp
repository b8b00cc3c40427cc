#include "ir/math/wide_integers.hpp"

#include <bit>

// A divisor is shifted until its top bit is set. Its reciprocal is then 2^128 / divisor, less the leading 2^64, and
// never too great.

namespace reprise::ir::math {
namespace {

using S = ScalarType;

/// The Newton steps of Möller and Granlund (2011), without their last, so it may be 1 under the rounded value.
Expr reciprocal(Expr divisor) {
  const Expr first = (((1U << 19U) - (3U << 8U)) / (high_half(divisor) >> 23)).cast(S::u64);
  const Expr top = (divisor >> 24) + 1;
  const Expr second = (first << 11) - ((first * first * top) >> 40) - 1;
  const Expr third = (second << 13) + ((second * ((u64{1} << 60U) - second * top)) >> 47);
  const Expr is_odd = (low_half(divisor) & 1) != 0;
  const Expr error = select(is_odd, (third >> 1) - third, 0) - third * (divisor >> 1);
  return (third << 31) + (multiply_high_64(third, error) >> 1);
}

u64 reciprocal(u64 divisor) {
  u64 bits = 0;
  u64 rest = ~divisor;
  for (u32 place = 0; place < 64; ++place) {
    const bool fits = rest >> 63U != 0 || 2 * rest + 1 >= divisor;
    rest = 2 * rest + 1 - (fits ? divisor : 0);
    bits = 2 * bits + (fits ? 1 : 0);
  }
  return bits;
}

/// `top_bit` is the place of the divisor's highest bit. The estimate is at most 2 under the quotient.
Expr divide_by_reciprocal(Expr dividend, Expr divisor, Expr inverse, Expr top_bit) {
  const Expr part = multiply_high_64(dividend, inverse);
  const Expr estimate = (part + ((dividend - part) >> 1)) >> top_bit;
  const Expr rest = dividend - estimate * divisor;
  return select(rest < divisor, estimate, select(rest - divisor < divisor, estimate + 1, estimate + 2));
}

}  // namespace

Expr multiply_high_64(Expr a, Expr b) {
  const auto product = [](Expr left, Expr right) { return left.cast(S::u64) * right.cast(S::u64); };
  const Expr first = product(high_half(a), low_half(b)) + (product(low_half(a), low_half(b)) >> 32);
  const Expr second = product(low_half(a), high_half(b)) + low_half(first).cast(S::u64);
  return product(high_half(a), high_half(b)) + (first >> 32) + (second >> 32);
}

Expr divide_64(Expr dividend, Expr divisor) {
  const Expr is_wide = high_half(divisor) != 0;
  const auto in_full = [&] {
    const Expr shift =
        select(is_wide, leading_zeros(high_half(divisor)), leading_zeros(low_half(divisor)) + 32).cast(S::u64);
    return divide_by_reciprocal(dividend, divisor, reciprocal(divisor << shift), 63 - shift);
  };
  const Expr narrow = low_half(dividend) / select(is_wide, 1, low_half(divisor));
  return branch(is_wide | (high_half(dividend) != 0), in_full, narrow.cast(S::u64));
}

Expr divide_64(Expr dividend, u64 divisor) {
  const int shift = std::countl_zero(divisor);
  if (std::has_single_bit(divisor)) return dividend >> (63 - shift);
  return divide_by_reciprocal(dividend, dividend.like(divisor), dividend.like(reciprocal(divisor << shift)),
                              dividend.like(63 - shift));
}

}  // namespace reprise::ir::math
