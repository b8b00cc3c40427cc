#pragma once

// The one definition of the IR's arithmetic, shared by the interpreter and by constant folding.

#include "ir/op.hpp"
#include "ir/types.hpp"

namespace reprise::ir {

struct Operation {
  /// One for which `is_arithmetic` holds.
  Op op = Op::add;
  /// Of the result.
  ScalarType type = ScalarType::u32;
  /// Of the first operand. Only comparisons and conversions need it.
  ScalarType operand_type = type;
};

/// Takes and gives bits, zero-extended. Math functions are computed in a wider type and rounded once, and nothing is
/// fused.
u64 evaluate(Operation operation, u64 a, u64 b = 0, u64 c = 0);

/// What an exclusive scan with `op` gives its first lane.
u64 identity_of(Op op, ScalarType type);

}  // namespace reprise::ir
