#pragma once

// Numbers with twice the digits, for the steps whose error a function magnifies. All hold barring overflow and
// underflow.

#include "ir/math/float_parts.hpp"

namespace reprise::ir::math {

/// The sum of the two, where `low` is about a rounding error of `high`.
struct Pair {
  Expr high;
  Expr low;
};

inline Pair as_pair(Expr x) { return {x, x.like(0)}; }
/// A constant in the type of `model`.
Pair as_pair(Expr model, const Table& parts);

Pair exact_sum(Expr a, Expr b);
/// Cheaper, where `larger` is zero or has at least the exponent of `smaller`.
Pair exact_ordered_sum(Expr larger, Expr smaller);
Pair exact_product(Expr a, Expr b);
/// `c - a * b` with one rounding, where the two nearly cancel.
Expr residual(Expr c, Expr a, Expr b);

inline Pair operator-(const Pair& a) { return {-a.high, -a.low}; }
Pair operator+(const Pair& a, Expr b);
Pair operator+(const Pair& a, const Pair& b);
Pair operator*(const Pair& a, Expr b);
Pair operator*(const Pair& a, const Pair& b);
Pair select(Expr condition, const Pair& if_true, const Pair& if_false);

/// `select`, where `rare` runs only if it is chosen.
template <class Rare>
Pair branch(Expr condition, const Rare& rare, const Pair& otherwise) {
  const Variable low(otherwise.low);
  const auto high_part = [&] {
    const Pair chosen = rare();
    low.set(chosen.low);
    return chosen.high;
  };
  return {branch(condition, high_part, otherwise.high), low.get()};
}

}  // namespace reprise::ir::math
