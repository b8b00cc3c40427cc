#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// Past this, `exp` has overflowed or underflowed with room to spare.
f64 saturation(Expr x) { return by_type(x, 110.0, 760.0); }

// x = exponent * log(2) + head + tail, where `head` is exact and at most about log(2) / 2.
struct Reduced {
  Expr exponent;
  Expr head;
  Expr tail;
};

Reduced reduce(Expr x) {
  const std::span<const f64> ln2 = kLn2Parts.for_type_of(x);
  const Rounded exponent = nearest_integer(x, std::numbers::log2e);
  return {exponent.integer, multiply_add(exponent.real, -ln2[0], x), exponent.real * -ln2[1]};
}

Expr expm1_near_zero(Expr x) { return multiply_add(x * x, polynomial(x, kExp), x); }

}  // namespace

Scaled unscaled_exp(Expr x) {
  const Reduced reduced = reduce(clamp(x, -saturation(x), saturation(x)));
  return {1 + expm1_near_zero(reduced.head + reduced.tail), reduced.exponent};
}

Scaled unscaled_exp(const Pair& x) {
  const f64 limit = saturation(x.high);
  const Reduced reduced = reduce(clamp(x.high, -limit, limit));
  const Pair r = exact_sum(reduced.head, reduced.tail + select(abs(x.high) < limit, x.low, 0));
  const Pair linear = exact_ordered_sum(r.high.like(1), r.high);
  const Expr rest =
      multiply_add(r.high * r.high, polynomial(r.high, kExp), multiply_add(r.low, linear.high, linear.low));
  return {linear.high + rest, reduced.exponent};
}

Expr exp(Expr x) {
  const Scaled result = unscaled_exp(x);
  return scale(result.mantissa, result.exponent);
}

Expr exp2(Expr x) {
  const f64 limit = saturation(x) * std::numbers::log2e;
  const Expr bounded = clamp(x, -limit, limit);
  const Rounded exponent = nearest_integer(bounded, 1);
  return scale(1 + expm1_near_zero((bounded - exponent.real) * std::numbers::ln2), exponent.integer);
}

Expr expm1(Expr x) {
  const Reduced reduced = reduce(clamp(x, -40, by_type(x, 89, 710)));
  const Expr near = expm1_near_zero(reduced.head + reduced.tail);
  // The whole power of two may overflow where the result does not.
  const Expr half_power = power_of_two(x, reduced.exponent - 1);
  return copysign(select(reduced.exponent == 0, near, 2 * multiply_add(half_power, near, half_power - 0.5)), x);
}

Expr pow(Expr x, Expr y) {
  // An exponent this large saturates the power of any base but 1.
  constexpr f64 kSaturating = 0x1p70;
  const Pair product = precise_log(x) * clamp(y, -kSaturating, kSaturating);
  const Expr log_of_special = select(x == 0, -kInfinity, abs(x));
  const Scaled power = unscaled_exp(Pair{select(is_ordinary(x), product.high, y * log_of_special), product.low});
  const Expr result = negate_if(sign_bit(x) & is_odd_integer(y), scale(power.mantissa, power.exponent));
  const Expr is_complex = (x < 0) & is_finite(x) & (trunc(y) != y);
  return select((y == 0) | (x == 1), 1, select(is_complex, kNan, result));
}

}  // namespace reprise::ir::math
