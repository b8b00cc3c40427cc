#pragma once

// Numbers of paths, and their reciprocals. A grid of 70 by 70 nodes has too many shortest paths for an `f32`, and one
// of 520 by 520 for an `f64`, so they have an exponent of their own, which no graph can overflow.

#include <reprise/kernel.hpp>

namespace reprise::graph {

/// The number `digits * 2^(64 * scale)`. All zero bits are zero.
struct PathCount {
  f32 digits;
  u32 scale;
};

/// Reciprocals have this added to their scale, which keeps it above that of zero.
inline constexpr u32 kScaleOfReciprocals = 1U << 30U;

inline Val<PathCount> path_count(const Val<f32>& digits, const Val<u32>& scale) {
  return constant(PathCount{}).with(&PathCount::digits, digits).with(&PathCount::scale, scale);
}

/// Its digits at a scale that is no less than its own. Two scales down, a number is too small to matter.
inline Val<f32> digits_at(const Val<PathCount>& count, const Val<u32>& scale) {
  const Val<u32> gap = wrapping_subtract(scale, count.get(&PathCount::scale));
  return count.get(&PathCount::digits) * select(gap == 0, 1.0F, select(gap == 1, 0x1p-64F, 0.0F));
}

inline Val<PathCount> add(const Val<PathCount>& a, const Val<PathCount>& b) {
  const Val<u32> scale = max(a.get(&PathCount::scale), b.get(&PathCount::scale));
  return path_count(digits_at(a, scale) + digits_at(b, scale), scale);
}

/// Takes the digits of a sum of counts back to under 2^64.
inline Val<PathCount> normalised(const Val<PathCount>& sum) {
  const Val<u32> scale = sum.get(&PathCount::scale) + cast<u32>(sum.get(&PathCount::digits) >= 0x1p64F);
  return path_count(digits_at(sum, scale), scale);
}

inline Val<PathCount> divide(const Val<f32>& dividend, const Val<PathCount>& count) {
  return path_count(dividend / count.get(&PathCount::digits), kScaleOfReciprocals - count.get(&PathCount::scale));
}

/// A count times what `divide` made of counts that are no less.
inline Val<f32> multiply(const Val<PathCount>& count, const Val<PathCount>& quotient) {
  // In this order, nothing that matters passes through the subnormal numbers.
  const Val<f32> product = count.get(&PathCount::digits) * quotient.get(&PathCount::digits);
  return digits_at(path_count(product, quotient.get(&PathCount::scale)),
                   kScaleOfReciprocals - count.get(&PathCount::scale));
}

}  // namespace reprise::graph
