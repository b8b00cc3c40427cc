#pragma once

// Seeded random kernels that have no races and never branch on an inexact value, so every back end owes the same
// answer.

#include <array>
#include <cstddef>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::test {

struct Recipe {
  u64 seed = 0;
  /// What the device lacks, and the kernel must do without.
  bool avoids_subnormals = false;
  bool avoids_f64 = false;
  /// Gives every value a result of its own, to find the first that is wrong. Otherwise a block's values share one.
  bool shows_each_value = false;
};

/// One of the u64 words that each invocation leaves in the first buffer.
struct Result {
  ir::ValueId value = ir::kNoValue;
  /// If not `constant`, the word holds the bits that this inexact operation gave.
  ir::Op inexact_op = ir::Op::constant;
  ScalarType type = ScalarType::u64;
};

using Bytes = std::vector<std::byte>;

struct RandomKernel {
  ir::Kernel kernel;
  bool takes_groups = false;
  std::array<u64, 3> counts{1, 1, 1};
  /// For each parameter, a buffer's first contents or a scalar's bytes.
  std::vector<Bytes> arguments;
  /// Result `r` of invocation `i` is word `r * invocations + i`.
  std::vector<Result> results;
  u32 invocations = 0;
};

/// About one kernel in four gives bad indices to one of its invocations, so that the fault to report is certain too.
RandomKernel random_kernel(const Recipe& recipe);

}  // namespace reprise::test
