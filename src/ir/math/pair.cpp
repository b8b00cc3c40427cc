#include "ir/math/pair.hpp"

namespace reprise::ir::math {
namespace {

// Two parts of half the digits each, whose products are exact.
Pair split(Expr x) {
  const u64 unit = u64{1} << (fraction_bits(x) / 2 + 1);
  const Expr high = ((x.bits() + unit / 2) & ~(unit - 1)).bitcast(x.type());
  return {high, x - high};
}

}  // namespace

Pair as_pair(Expr model, const Table& parts) {
  return {model.like(parts.for_type_of(model)[0]), model.like(parts.for_type_of(model)[1])};
}

Pair exact_sum(Expr a, Expr b) {
  const Expr sum = a + b;
  const Expr part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

Pair exact_ordered_sum(Expr larger, Expr smaller) {
  const Expr sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

Pair exact_product(Expr a, Expr b) {
  const Expr product = a * b;
  if (a.fuses()) return {product, multiply_add(a, b, -product)};
  const Pair x = split(a);
  const Pair y = split(b);
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

Expr residual(Expr c, Expr a, Expr b) {
  if (a.fuses()) return multiply_add(-a, b, c);
  const Pair product = exact_product(a, b);
  return c - product.high - product.low;
}

Pair operator+(const Pair& a, Expr b) {
  const Pair sum = exact_sum(a.high, b);
  return exact_ordered_sum(sum.high, sum.low + a.low);
}

Pair operator+(const Pair& a, const Pair& b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_ordered_sum(sum.high, sum.low + (a.low + b.low));
}

Pair operator*(const Pair& a, Expr b) {
  const Pair product = exact_product(a.high, b);
  return {product.high, multiply_add(a.low, b, product.low)};
}

Pair operator*(const Pair& a, const Pair& b) {
  const Pair product = a * b.high;
  return {product.high, multiply_add(a.high, b.low, product.low)};
}

Pair select(Expr condition, const Pair& if_true, const Pair& if_false) {
  return {select(condition, if_true.high, if_false.high), select(condition, if_true.low, if_false.low)};
}

}  // namespace reprise::ir::math
