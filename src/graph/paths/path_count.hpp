#pragma once

// Numbers of paths, and their reciprocals. A grid of 70 by 70 nodes has too many shortest paths for an `f32`, and one
// of 520 by 520 for an `f64`, so they have an exponent of their own, which no graph can overflow.

#include <reprise/kernel.hpp>

namespace reprise::graph {

/// The number `digits * 2^(64 * scale)`. In most graphs every scale is zero.
struct PathCount {
  f32 digits;
  i32 scale;
};

inline Val<PathCount> path_count(const Val<f32>& digits, const Val<i32>& scale) {
  return constant(PathCount{}).with(&PathCount::digits, digits).with(&PathCount::scale, scale);
}

/// Its digits at a scale that is no less than its own, unless it is zero. Two scales down, it is too small to matter.
inline Val<f32> digits_at(const Val<PathCount>& count, const Val<i32>& scale) {
  const Val<i32> gap = scale - count.get(&PathCount::scale);
  return count.get(&PathCount::digits) * select(gap == 0, 1.0F, select(gap == 1, 0x1p-64F, 0.0F));
}

inline void add_to(Var<PathCount>& sum, const Val<PathCount>& term) {
  const Val<PathCount> before = sum.load();
  const Val<i32> term_scale = term.get(&PathCount::scale);
  const auto rescale = [&] {
    const Val<bool> takes_over = (term.get(&PathCount::digits) != 0) &
                                 ((before.get(&PathCount::digits) == 0) | (term_scale > before.get(&PathCount::scale)));
    const Val<i32> scale = select(takes_over, term_scale, before.get(&PathCount::scale));
    sum = path_count(digits_at(before, scale) + digits_at(term, scale), scale);
  };
  if_(
      term_scale == before.get(&PathCount::scale), [&] { sum.get(&PathCount::digits) += term.get(&PathCount::digits); },
      rescale);
}

/// Takes the digits of a sum of counts back to under 2^64.
inline Val<PathCount> normalised(const Val<PathCount>& sum) {
  const Val<i32> scale = sum.get(&PathCount::scale) + cast<i32>(sum.get(&PathCount::digits) >= 0x1p64F);
  return path_count(digits_at(sum, scale), scale);
}

inline Val<PathCount> divide(const Val<f32>& dividend, const Val<PathCount>& count) {
  return path_count(dividend / count.get(&PathCount::digits), -count.get(&PathCount::scale));
}

/// A count times what `divide` made of counts that are no less.
inline Val<f32> multiply(const Val<PathCount>& count, const Val<PathCount>& quotient) {
  // In this order, nothing that matters passes through the subnormal numbers.
  const Val<f32> product = count.get(&PathCount::digits) * quotient.get(&PathCount::digits);
  return digits_at(path_count(product, quotient.get(&PathCount::scale)), -count.get(&PathCount::scale));
}

}  // namespace reprise::graph
