#include <cmath>

#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

Expr either_bits(Expr a, Expr b) { return (a.bits() | b.bits()).bitcast(a.type()); }

// `a + b`, cut short, with its last bit set if that lost anything. A later rounding then meets no false tie.
Expr sum_rounded_to_odd(Expr a, Expr b) {
  const Pair sum = exact_sum(a, b);
  const Expr bits = sum.high.bits();
  const Expr truncated = select(sign_bit(sum.high) ^ sign_bit(sum.low), bits - 1, bits);
  return select(sum.low == 0, bits, truncated | 1).bitcast(a.type());
}

// The remainder of ordinary numbers, where `x` is not the smaller: long division of the mantissas as integers.
Expr remainder_of_magnitudes(Expr x, Expr y) {
  const ScalarType integer = by_type(x, ScalarType::i32, ScalarType::i64);
  const f64 unit = std::ldexp(1.0, fraction_bits(x));
  const Scaled dividend = decompose(x);
  const Scaled divisor = decompose(y);
  const Expr modulus = (divisor.mantissa * unit).cast(integer);
  const Expr reciprocal = quotient(1 / unit, divisor.mantissa);

  const Variable rest((dividend.mantissa * unit).cast(integer));
  const Variable bits_left(dividend.exponent - divisor.exponent);
  x.builder().loop([&] {
    // With so few bits in a step, the estimated digit is off by at most one.
    const Expr step = at_most(bits_left.get(), fraction_bits(x) - 5);
    const Expr digit = (rest.get().cast(x.type()) * reciprocal * power_of_two(x, step)).cast(integer);
    const Expr near = (rest.get() << step.cast(integer)) - digit * modulus;
    rest.set(select(near < 0, near + modulus, select(near >= modulus, near - modulus, near)));
    bits_left.set(bits_left.get() - step);
    if_(bits_left.get() <= 0, [&] { x.builder().statement({.op = Op::break_}); });
  });
  return scale(rest.get().cast(x.type()) * (1 / unit), divisor.exponent);
}

}  // namespace

Expr round(Expr x) {
  const Expr whole = trunc(abs(x));
  return copysign(select(abs(x) - whole >= 0.5, whole + 1, whole), x);
}

// Where neither is less, the two are equal or one is NaN. The union of their bits is then NaN, or the lesser zero.
Expr min(Expr a, Expr b) { return select(a < b, a, select(b < a, b, either_bits(a, b))); }

Expr max(Expr a, Expr b) {
  const Expr greater_zero = (a.bits() & b.bits()).bitcast(a.type());
  return select(a < b, b, select(b < a, a, select(a == b, greater_zero, either_bits(a, b))));
}

// Boldo and Melquiond's method, on mantissas so that no step overflows or underflows.
Expr fma(Expr a, Expr b, Expr c) {
  const int digits = fraction_bits(a) + 1;
  const Scaled x = decompose(a);
  const Scaled y = decompose(b);
  const Scaled z = decompose(c);
  const Expr exponent = x.exponent + y.exponent;
  const Expr lead_of_c = z.exponent - exponent;

  // Below the product's last bit only the sign of `c` counts.
  const Expr aligned = copysign(z.mantissa, c) * power_of_two(c, clamp(lead_of_c, -2 * digits - 2, digits + 4));
  const Pair product = exact_product(copysign(x.mantissa, a), copysign(y.mantissa, b));
  const Pair sum = exact_sum(product.high, select(c == 0, 0, aligned));
  const int reach = 2 * (exponent_bias(a) - 1);
  const Expr result = scale(sum.high + sum_rounded_to_odd(sum.low, product.low), clamp(exponent, -reach, reach));

  const Expr c_swamps = ~is_finite(c) | ((c != 0) & (lead_of_c > digits + 4));
  return select(is_ordinary(a) & is_ordinary(b), select(c_swamps, c, result), a * b + c);
}

Expr fmod(Expr x, Expr y) {
  const Expr is_defined = is_finite(x) & (abs(y) > 0);
  const auto reduced = [&] { return copysign(remainder_of_magnitudes(x, y), x); };
  return branch(is_defined & (abs(x) >= abs(y)), reduced, select(is_defined, x, kNan));
}

}  // namespace reprise::ir::math
