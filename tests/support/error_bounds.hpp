#pragma once

// The bounds that docs/arithmetic.md states, for every back end, in kernels that are not `Math::fast`.

#include "ir/op.hpp"
#include "ir/types.hpp"

namespace reprise::test {

/// For `lgamma` of a negative number, the unit is at least this number's.
inline constexpr f64 kLeastLgammaScale = 16;

/// The most that a float operation's result is from the true value, in units in that value's last place. 0.5 means
/// correctly rounded, and 0 exact.
constexpr f64 error_bound_ulps(ir::Op op, ScalarType type) {
  using ir::Op;
  const auto by_type = [&](f64 for_f32, f64 for_f64) {
    return ir::is_half(type) ? 1 : type == ScalarType::f32 ? for_f32 : for_f64;
  };
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::cast: return 0.5;
    case Op::fma:
    case Op::sqrt: return 1;
    case Op::divide: return by_type(2.5, 1);
    case Op::cbrt:
    case Op::log:
    case Op::log1p: return by_type(2, 2);
    case Op::rsqrt:
    case Op::exp:
    case Op::exp2:
    case Op::log2:
    case Op::log10:
    case Op::sin:
    case Op::cos:
    case Op::expm1:
    case Op::asin:
    case Op::acos:
    case Op::atan:
    case Op::cosh:
    case Op::tanh:
    case Op::erf: return by_type(3, 3);
    case Op::hypot:
    case Op::sinh:
    case Op::asinh:
    case Op::atanh:
    case Op::atan2: return by_type(4, 3);
    case Op::tan:
    case Op::acosh:
    case Op::pow: return by_type(5, 4);
    case Op::erfc: return by_type(6, 6);
    case Op::lgamma: return by_type(7, 6);
    case Op::tgamma: return by_type(7, 11);
    default: return 0;
  }
}

}  // namespace reprise::test
