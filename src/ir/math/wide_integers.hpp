#pragma once

// Arithmetic on 64-bit integers that GPUs have no instruction for. The operands are unsigned.

#include "ir/math/expression.hpp"

namespace reprise::ir::math {

/// These two take either sign.
inline Expr low_half(Expr value) { return value.cast(ScalarType::u32); }
inline Expr high_half(Expr value) { return (value.bits() >> 32).cast(ScalarType::u32); }

Expr multiply_high_64(Expr a, Expr b);
/// `divisor` is not zero.
Expr divide_64(Expr dividend, Expr divisor);
Expr divide_64(Expr dividend, u64 divisor);

}  // namespace reprise::ir::math
