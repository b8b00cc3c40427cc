#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// quarter_turns * pi / 2 + angle, for 0, 1 or 2 quarter turns.
Expr turned(Expr quarter_turns, Expr angle) {
  const Pair half_pi = as_pair(angle, kHalfPi);
  return multiply_add(quarter_turns, half_pi.high, multiply_add(quarter_turns, half_pi.low, angle));
}

// asin(|x|) up to a half. Past that, acos(|x|), which is twice asin(sqrt((1 - |x|) / 2)).
Expr smaller_angle(Expr x, Expr is_past_half) {
  const Expr square = select(is_past_half, (1 - abs(x)) * 0.5, x * x);
  return odd_polynomial(select(is_past_half, 2 * sqrt(square), abs(x)), square, kAsin);
}

}  // namespace

Expr asin(Expr x) {
  const Expr is_past_half = abs(x) > 0.5;
  const Expr angle = smaller_angle(x, is_past_half);
  return copysign(select(is_past_half, turned(x.like(1), -angle), angle), x);
}

Expr acos(Expr x) {
  const Expr is_past_half = abs(x) > 0.5;
  const Expr angle = copysign(smaller_angle(x, is_past_half), x);
  return turned(select(is_past_half, select(x < 0, 2, x.like(0)), 1), negate_if(~is_past_half, angle));
}

Expr atan(Expr x) {
  const Expr is_steep = abs(x) > 1;
  const Expr slope = select(is_steep, quotient(1, at_most(abs(x), kHuge)), abs(x));
  const Expr angle = odd_polynomial(slope, slope * slope, kAtan);
  return copysign(select(is_steep, turned(x.like(1), -angle), angle), x);
}

Expr atan2(Expr y, Expr x) {
  const Expr is_steep = abs(y) > abs(x);
  const Expr ratio = divide(select(is_steep, abs(x), abs(y)), select(is_steep, abs(y), abs(x)));
  // Two zeros have the slope 0, and two infinities 1.
  const Expr slope = select(abs(y) == abs(x), select(y == 0, 0, y.like(1)), ratio);
  const Expr angle = negate_if(is_steep ^ sign_bit(x), odd_polynomial(slope, slope * slope, kAtan));
  return copysign(turned(select(is_steep, 1, select(sign_bit(x), 2, x.like(0))), angle), y);
}

}  // namespace reprise::ir::math
