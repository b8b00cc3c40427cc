#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// Good to at least 21 bits in an f32 and 42 in an f64.
Expr rough_reciprocal(Expr b) {
  const Expr estimate = 1 / b;
  if (b.type() == ScalarType::f32) return estimate;
  return multiply_add(multiply_add(-b, estimate, 1), estimate, estimate);
}

Expr divide_f32(Expr a, Expr b) {
  // Hardware multiplies by the reciprocal, which must not overflow or be flushed.
  const Expr factor = select(abs(b) > 0x1p126, 0.25, select(abs(b) < 0x1p-126, 0x1p24, b.like(1)));
  const Expr dividend = a * factor;
  const Expr divisor = b * factor;
  const Expr estimate = dividend / divisor;
  if (!a.fuses()) return estimate;
  // One correction makes the quotients exact that can be, such as 41 / 41.
  const Expr refined = multiply_add(residual(dividend, estimate, divisor), 1 / divisor, estimate);
  return select(abs(refined) > 0, refined, estimate);
}

Expr divide_f64(Expr a, Expr b) {
  const Scaled dividend = decompose(a);
  const Scaled divisor = decompose(b);
  const Expr reciprocal = rough_reciprocal(divisor.mantissa);
  const Expr estimate = dividend.mantissa * reciprocal;
  const Expr ratio = multiply_add(residual(dividend.mantissa, estimate, divisor.mantissa), reciprocal, estimate);
  const int reach = 2 * (exponent_bias(a) - 1);
  const Expr magnitude = scale(ratio, clamp(dividend.exponent - divisor.exponent, -reach, reach));

  const Expr inverse = select(b == 0, kInfinity, select(is_finite(b), 1, select(is_nan(b), b, 0)));
  const Expr special = abs(a) * inverse;
  return negate_if(sign_bit(a) ^ sign_bit(b), select(is_ordinary(a) & is_ordinary(b), magnitude, special));
}

}  // namespace

Expr divide(Expr a, Expr b) { return a.type() == ScalarType::f32 ? divide_f32(a, b) : divide_f64(a, b); }

Expr quotient(Operand a, Expr b) {
  const Expr reciprocal = rough_reciprocal(b);
  const Expr estimate = a * reciprocal;
  return multiply_add(multiply_add(-estimate, b, a), reciprocal, estimate);
}

}  // namespace reprise::ir::math
