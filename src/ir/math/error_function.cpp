#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {

Expr erf(Expr x) {
  // From the end of the fitted range on, the result rounds to 1.
  const Expr a = at_most(abs(x), by_type(x, 4, 6));
  const Expr excess = polynomial(a * a, kErf);
  Expr near = multiply_add(a, excess, a);
  // Unfused, the product of the least numbers could be flushed.
  if (!x.fuses()) near = select(a < 1 / kHuge, a * (1 + excess), near);
  return copysign(select(a < 1, near, 1 - exp(polynomial(a - 1, kErfTail))), x);
}

Expr erfc(Expr x) {
  // From the end of the fitted range on, the result underflows.
  const Expr a = at_most(abs(x), by_type(x, 10.4, 27.5));
  const Expr w = quotient(a, a + 3);
  const Scaled gaussian = unscaled_exp(-exact_product(a, a));
  const Expr numerator = multiply_add(gaussian.mantissa, w * polynomial(w - 0.5, kErfc), gaussian.mantissa);
  const Expr tail = scale(quotient(numerator, multiply_add(a, 2, 1)), gaussian.exponent);
  return select(x < 0, 2 - tail, tail);
}

}  // namespace reprise::ir::math
