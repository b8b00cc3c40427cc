#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// |x| = 2^exponent * (1 + f), with 1 + f between the square roots of 1/2 and 2. There log(1 + f) = 2 atanh(s) for
// s = f / (2 + f), a series that converges fast.
struct Reduced {
  Expr exponent;
  Expr f;
};

Reduced reduce(Expr x) {
  const Scaled parts = decompose(x, std::numbers::sqrt2 / 2);
  return {parts.exponent.cast(x.type()), parts.mantissa - 1};
}

// f - log(1 + f). Since 2 s = f - s f, the division's error touches only this small part.
Expr shortfall(Expr f) {
  const Expr s = quotient(f, 2 + f);
  const Expr z = s * s;
  return s * multiply_add(-z, polynomial(z, kLog), f);
}

Expr log_plus(Expr x, Expr small) {
  const std::span<const f64> ln2 = kLn2Parts.for_type_of(x);
  const auto [exponent, f] = reduce(x);
  return multiply_add(exponent, ln2[0], f + (multiply_add(exponent, ln2[1], small) - shortfall(f)));
}

Expr with_special_cases(Expr x, Expr logarithm) {
  return select(x == 0, -kInfinity, select(x < 0, kNan, select(is_finite(x), logarithm, x)));
}

}  // namespace

Expr log(Expr x) { return with_special_cases(x, log_plus(x, x.like(0))); }

Expr log2(Expr x) {
  const auto [exponent, f] = reduce(x);
  return with_special_cases(x, multiply_add(f - shortfall(f), std::numbers::log2e, exponent));
}

Expr log10(Expr x) {
  // The extra bits make the logarithms of powers of ten exact.
  const Pair result = precise_log(x) * as_pair(x, kLog10OfE);
  return with_special_cases(x, result.high + result.low);
}

Expr log1p(Expr x) {
  const Expr sum = 1 + x;
  const Expr lost = quotient(x - (sum - 1), at_most(sum, kHuge));
  return select(abs(x) < 1 / kHuge, x, with_special_cases(sum, log_plus(sum, lost)));
}

Pair precise_log(Expr x) {
  const auto [exponent, f] = reduce(x);
  const Pair divisor = exact_ordered_sum(f.like(2), f);
  const Expr reciprocal = quotient(1, divisor.high);
  const Expr ratio = f * reciprocal;
  const Pair s =
      exact_ordered_sum(ratio, multiply_add(-ratio, divisor.low, residual(f, ratio, divisor.high)) * reciprocal);
  const Pair z = s * s;
  const Pair series = as_pair(x, kTwoThirds) + z.high * polynomial(z.high, kPreciseLog);
  const std::span<const f64> ln2 = kLn2Parts.for_type_of(x);
  return exact_ordered_sum(exponent * ln2[0], exponent * ln2[1]) + (Pair{2 * s.high, 2 * s.low} + s * z * series);
}

}  // namespace reprise::ir::math
