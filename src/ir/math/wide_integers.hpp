#pragma once

// Arithmetic on 64-bit integers that GPUs have no instruction for. The operands are unsigned.

#include "ir/math/expression.hpp"

namespace reprise::ir::math {

Expr multiply_high_64(Expr a, Expr b);
/// `divisor` is not zero.
Expr divide_64(Expr dividend, Expr divisor);
Expr divide_64(Expr dividend, u64 divisor);

}  // namespace reprise::ir::math
