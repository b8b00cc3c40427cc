#pragma once

// The expansions, each named for the operation that it stands for, and the pieces that they share.

#include "ir/math/pair.hpp"

namespace reprise::ir::math {

// ---- exact.cpp
Expr round(Expr x);
Expr min(Expr a, Expr b);
Expr max(Expr a, Expr b);
Expr fma(Expr a, Expr b, Expr c);
Expr fmod(Expr x, Expr y);

// ---- conversions.cpp
Expr saturating_cast(Expr x, ScalarType integer);
Expr half_to_f32(Expr x);
Expr f32_to_half(Expr x, ScalarType half);

// ---- division.cpp
Expr divide(Expr a, Expr b);
/// Cheaper than `divide`, for a finite result and a divisor whose reciprocal is a normal number.
Expr quotient(Operand a, Expr b);

// ---- roots.cpp
Expr sqrt(Expr x);
Expr rsqrt(Expr x);
Expr cbrt(Expr x);
Expr hypot(Expr x, Expr y);

// ---- exponential.cpp
Expr exp(Expr x);
Expr exp2(Expr x);
Expr expm1(Expr x);
Expr pow(Expr x, Expr y);
/// `exp`, before the scaling that may overflow or underflow.
Scaled unscaled_exp(Expr x);
/// The same, rounded little more than once.
Scaled unscaled_exp(const Pair& x);

// ---- logarithm.cpp
Expr log(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr log1p(Expr x);
/// The logarithm of the magnitude of an ordinary `x`, with about 10 more bits than one float holds.
Pair precise_log(Expr x);

// ---- trigonometric.cpp
Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);

// ---- inverse_trigonometric.cpp
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr atan2(Expr y, Expr x);

// ---- hyperbolic.cpp
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr tanh(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);

// ---- error_function.cpp
Expr erf(Expr x);
Expr erfc(Expr x);

// ---- gamma.cpp
Expr lgamma(Expr x);
Expr tgamma(Expr x);

}  // namespace reprise::ir::math
