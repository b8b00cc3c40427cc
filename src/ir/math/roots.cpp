#include <cmath>

#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

Expr refine_rsqrt(Expr x, Expr estimate) {
  return multiply_add(multiply_add(-(x * estimate), estimate, 1), estimate * 0.5, estimate);
}

// Good to at least 21 bits in an f32 and 42 in an f64.
Expr rough_rsqrt(Expr x) {
  const Expr estimate = apply(Op::rsqrt, x);
  return x.type() == ScalarType::f32 ? estimate : refine_rsqrt(x, estimate);
}

// Scaling by the square of this lifts any number to where the square of its root loses no bits to underflow.
f64 lift(Expr x) { return by_type(x, 0x1p40, 0x1p90); }
Expr needs_lift(Expr x) { return x < least_normal(x) * lift(x); }
Expr has_ordinary_root(Expr x) { return (x > 0) & (x < kInfinity); }

}  // namespace

Expr sqrt(Expr x) {
  // Other numbers are quartered, so that the square of a root that is a little high stays finite.
  const Expr is_tiny = needs_lift(x);
  const Expr square = x * select(is_tiny, lift(x) * lift(x), x.like(0.25));
  const Expr inverse = rough_rsqrt(square);
  const Expr estimate = square * inverse;
  const Expr root = multiply_add(residual(square, estimate, estimate), inverse * 0.5, estimate);
  return select(has_ordinary_root(x), root * select(is_tiny, 1 / lift(x), x.like(2)), select(x < 0, kNan, x));
}

Expr rsqrt(Expr x) {
  const Expr factor = select(needs_lift(x), lift(x), x.like(1));
  const Expr square = x * factor * factor;
  const Expr estimate = rough_rsqrt(square);
  const Expr inverse = x.type() == ScalarType::f32 ? estimate : refine_rsqrt(square, estimate);
  const Expr special = select(x == 0, copysign(x.like(kInfinity), x), select(x > 0, 0, x.like(kNan)));
  return select(has_ordinary_root(x), inverse * factor, special);
}

Expr cbrt(Expr x) {
  const Scaled parts = decompose(x);
  // A third of the exponent, rounded down, in 16-bit fixed point. The offset keeps the product positive.
  const Expr third = (((parts.exponent + 1200) * 21846) >> 16) - 400;
  const Expr left_over = parts.exponent - 3 * third;
  const Expr cube = parts.mantissa * power_of_two(x, left_over);
  const Expr root_of_left_over =
      select(left_over == 0, 1, select(left_over == 1, std::cbrt(2.0), x.like(std::cbrt(4.0))));
  const Expr estimate = polynomial(parts.mantissa - 1.5, kCbrt) * root_of_left_over;

  const Pair square = exact_product(estimate, estimate);
  const Expr shortfall = multiply_add(-square.low, estimate, residual(cube, square.high, estimate));
  const Expr root = estimate + quotient(shortfall, 3 * square.high);
  return select(is_ordinary(x), copysign(root * power_of_two(x, third), x), x);
}

Expr hypot(Expr x, Expr y) {
  const Expr larger = at_least(abs(x), abs(y));
  const Scaled parts = decompose(larger);
  const Expr other = scale(at_most(abs(x), abs(y)), -parts.exponent);
  const Expr length = scale(sqrt(multiply_add(parts.mantissa, parts.mantissa, other * other)), parts.exponent);
  const Expr has_infinity = (abs(x) == kInfinity) | (abs(y) == kInfinity);
  const Expr sum = abs(x) + abs(y);
  return select(has_infinity, kInfinity, select(sum > 0, length, sum));
}

}  // namespace reprise::ir::math
