#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// Past this, exp(-x) is lost beside exp(x).
constexpr f64 kOneSided = 20;

// Finite for a little longer than exp(x) is.
Expr half_of_exp(Expr x) {
  const Scaled power = unscaled_exp(x);
  return scale(power.mantissa, power.exponent - 1);
}

// log(1 + x + excess), where the excess tends to `x` and is not looked at once it might overflow.
Expr log_of_near_double(Expr x, Expr excess) {
  const Expr is_huge = x > kHuge;
  return log1p(select(is_huge, x, x + excess)) + select(is_huge, std::numbers::ln2, x.like(0));
}

}  // namespace

Expr sinh(Expr x) {
  const Expr t = expm1(abs(x));
  // exp(x) - exp(-x) = t + t / (t + 1), and t / (t + 1) = t - t^2 / (t + 1), which rounds better near zero.
  const Expr ratio = quotient(t, t + 1);
  const Expr moderate = select(t < 1, multiply_add(t * -0.5, ratio, t), (t + ratio) * 0.5);
  return copysign(branch(abs(x) > kOneSided, [&] { return half_of_exp(abs(x)); }, moderate), x);
}

Expr cosh(Expr x) {
  const Expr half = half_of_exp(abs(x));
  return half + quotient(0.25, at_most(half, kHuge));
}

Expr tanh(Expr x) {
  const Expr square = x * x;
  const Expr far = 1 - quotient(2, exp(2 * at_most(abs(x), kOneSided)) + 1);
  return copysign(select(square < 0.4, odd_polynomial(x, square, kTanh), far), x);
}

Expr asinh(Expr x) {
  const Expr square = x * x;
  return copysign(log_of_near_double(abs(x), quotient(square, 1 + sqrt(1 + square))), x);
}

Expr acosh(Expr x) {
  const Expr t = x - 1;
  return select(x < 1, kNan, log_of_near_double(t, sqrt(multiply_add(t, t, 2 * t))));
}

Expr atanh(Expr x) {
  const Expr a = abs(x);
  const Expr inside = 0.5 * log1p(quotient(2 * a, 1 - a));
  return copysign(select(a < 1, inside, select(a == 1, kInfinity, x.like(kNan))), x);
}

}  // namespace reprise::ir::math
