#pragma once

#include <reprise/kernel.hpp>

namespace reprise::graph {

/// A sum of `f32`, and by how much it is too great (Kahan, 1965). Its error does not grow with the number of terms.
using LongSum = Vec<f32, 2>;

inline void add_to(Var<LongSum>& sum, const Val<f32>& term) {
  const Val<f32> before = sum[0];
  const Val<f32> corrected = term - sum[1];
  const Val<f32> after = before + corrected;
  sum = vec(after, (after - before) - corrected);
}

}  // namespace reprise::graph
