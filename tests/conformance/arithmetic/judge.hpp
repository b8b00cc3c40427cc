#pragma once

// Holds results against their true values.

#include <string>

#include "calculation.hpp"

namespace reprise::test {

struct Verdict {
  /// The worst error. It is infinite for a wrong integer, a wrong sign, or a wrong zero, infinity or NaN.
  f64 error_ulps = 0;
  f64 bound_ulps = 0;
  /// The operation, the operands and the result that had it.
  std::string worst_case;
};

Verdict judge(const Calculation& calculation, bool flushes_subnormals);

void print(const Verdict& verdict);

/// These add a failure to the test for each error past its bound.
void expect_within_bound(const Verdict& verdict);
void expect_within_bounds(std::span<const Calculation> calculations, bool flushes_subnormals);

}  // namespace reprise::test
