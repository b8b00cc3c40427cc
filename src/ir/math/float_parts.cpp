#include "ir/math/float_parts.hpp"

#include <cmath>

namespace reprise::ir::math {
namespace {

u64 sign_mask(Expr x) { return u64{1} << (size_bits(x.type()) - 1); }
Expr magnitude_bits(Expr x) { return x.bits() & (sign_mask(x) - 1); }

}  // namespace

Expr polynomial(Expr x, const Table& coefficients) {
  const std::span<const f64> terms = coefficients.for_type_of(x);
  Expr sum = x.like(terms.back());
  for (std::size_t power = terms.size() - 1; power-- > 0;) sum = multiply_add(sum, x, terms[power]);
  return sum;
}

Expr odd_polynomial(Expr x, Expr square, const Table& coefficients) {
  return multiply_add(x * square, polynomial(square, coefficients), x);
}

// These test bits, since a driver may assume that a float equals itself.
Expr is_nan(Expr x) { return magnitude_bits(x) > float_bits(kInfinity, x.type()); }
Expr is_finite(Expr x) { return magnitude_bits(x) < float_bits(kInfinity, x.type()); }
Expr is_ordinary(Expr x) { return is_finite(x) & (x != 0); }
Expr sign_bit(Expr x) { return x.bits() >= sign_mask(x); }
Expr is_odd_integer(Expr x) { return abs(x - 2 * trunc(x * 0.5)) == 1; }

Expr copysign(Expr magnitude, Expr sign) {
  return (magnitude_bits(magnitude) | (sign.bits() & sign_mask(sign))).bitcast(magnitude.type());
}

Expr negate_if(Expr condition, Expr x) { return select(condition, -x, x); }

Rounded nearest_integer(Expr x, f64 factor) {
  // Adding this leaves no room for a fraction, and the integer is then in the low bits.
  const f64 shifter = std::ldexp(1.5, fraction_bits(x));
  const Expr shifted = multiply_add(x, factor, shifter);
  return {shifted - shifter, (shifted.bits() - float_bits(shifter, x.type())).cast(ScalarType::i32)};
}

Scaled decompose(Expr x, f64 least) {
  const int fraction = fraction_bits(x);
  const Expr is_subnormal = abs(x) < least_normal(x);
  const Expr normal = select(is_subnormal, x * std::ldexp(1.0, fraction), x);
  // The offset carries into the exponent field just where the mantissa would reach `2 least`.
  const u64 least_bits = float_bits(least, x.type());
  const Expr bits = magnitude_bits(normal) + (float_bits(1, x.type()) - least_bits);
  const Expr exponent = (bits >> fraction).cast(ScalarType::i32) - exponent_bias(x);
  return {((bits & ((u64{1} << fraction) - 1)) + least_bits).bitcast(x.type()),
          select(is_subnormal, exponent - fraction, exponent)};
}

Expr power_of_two(Expr model, Expr exponent) {
  const Expr field = (exponent + exponent_bias(model)).cast(unsigned_of_size(size_bytes(model.type())));
  return (field << fraction_bits(model)).bitcast(model.type());
}

Expr scale(Expr x, Expr exponent) {
  const Expr half = exponent >> 1;
  return x * power_of_two(x, half) * power_of_two(x, exponent - half);
}

}  // namespace reprise::ir::math
