#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

constexpr int kStirlingFrom = 8;
constexpr f64 kReflectBelow = -0.25;

Pair log_of_pair(const Pair& x) { return precise_log(x.high) + divide(x.low, x.high); }

// By gamma(x + 1) = x gamma(x), from the gamma(2 + t) whose logarithm has its zero at t = 0.
Pair log_gamma_by_recurrence(Expr x) {
  const Expr whole = floor(x + 0.75);
  const Expr t = x - whole;
  Pair factors = select(whole == 0, exact_ordered_sum(x, x * x), as_pair(select(whole == 1, x, 1)));
  for (int step = 1; step + 2 <= kStirlingFrom; ++step)
    factors = select(whole >= step + 2, factors * (x - step), factors);
  const Pair logarithm = log_of_pair(factors);
  return select(whole < 2, -logarithm, logarithm) + exact_product(t, polynomial(t, kLgamma));
}

Pair log_gamma_by_stirling(Expr x) {
  const Expr u = quotient(1, at_most(x, kHuge));
  const Pair log_less_one = precise_log(x) + x.like(-1);
  const Pair moderate = log_less_one * exact_ordered_sum(x, x.like(-0.5)) +
                        (as_pair(x, kStirlingOffset) + u * polynomial(u * u, kStirling));
  return select(x > kHuge, as_pair(x * log_less_one.high), moderate);
}

// log |gamma(x)| for an ordinary `x` that is no pole.
Pair log_gamma(Expr x) {
  const Expr reflects = x < kReflectBelow;
  const Expr a = negate_if(reflects, x);
  const Pair direct = branch(a >= kStirlingFrom, [&] { return log_gamma_by_stirling(a); }, log_gamma_by_recurrence(a));
  // |gamma(-a)| = 1 / (gamma(a) a |sin(pi a) / pi|).
  const auto reflected = [&] {
    const Expr d = abs(a - rint(a));
    const Pair sine = exact_ordered_sum(d, d * d * d * polynomial(d * d, kSinPi));
    return -(direct + log_of_pair(sine * a));
  };
  return branch(reflects, reflected, direct);
}

Expr is_pole(Expr x) { return (x <= 0) & (floor(x) == x); }

}  // namespace

Expr lgamma(Expr x) { return select(is_pole(x), kInfinity, select(is_finite(x), log_gamma(x).high, x)); }

Expr tgamma(Expr x) {
  const Scaled power = unscaled_exp(log_gamma(x));
  const Expr result = negate_if((x < 0) & is_odd_integer(floor(x)), scale(power.mantissa, power.exponent));
  const Expr at_pole = select(x == 0, copysign(x.like(kInfinity), x), kNan);
  return select(is_pole(x), at_pole, select(is_finite(x), result, x));
}

}  // namespace reprise::ir::math
