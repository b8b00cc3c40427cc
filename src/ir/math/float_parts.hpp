#pragma once

// Taking floats apart and putting them together. Each formula is written once, for both f32 and f64.

#include <initializer_list>
#include <limits>
#include <span>

#include "ir/math/expression.hpp"

namespace reprise::ir::math {

inline constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
inline constexpr f64 kNan = std::numeric_limits<f64>::quiet_NaN();
/// Far above the reciprocal of any rounding error, and still safe to square or to divide by.
inline constexpr f64 kHuge = 0x1p60;

/// The one of the two that is meant for the type of `x`.
template <class T>
T by_type(Expr x, T for_f32, T for_f64) {
  return x.type() == ScalarType::f32 ? for_f32 : for_f64;
}

inline int fraction_bits(Expr x) { return by_type(x, 23, 52); }
inline int exponent_bias(Expr x) { return by_type(x, 127, 1023); }
inline f64 least_normal(Expr x) { return by_type(x, 0x1p-126, 0x1p-1022); }

struct Table {
  std::initializer_list<f64> for_f32;
  std::initializer_list<f64> for_f64;

  [[nodiscard]] std::span<const f64> for_type_of(Expr x) const { return by_type(x, for_f32, for_f64); }
};

/// The coefficients start with the constant term.
Expr polynomial(Expr x, const Table& coefficients);
/// `x + x * square * polynomial(square)`.
Expr odd_polynomial(Expr x, Expr square, const Table& coefficients);

Expr is_nan(Expr x);
Expr is_finite(Expr x);
/// Neither zero, infinite nor NaN.
Expr is_ordinary(Expr x);
/// Also true of -0.
Expr sign_bit(Expr x);
Expr is_odd_integer(Expr x);
Expr copysign(Expr magnitude, Expr sign);
Expr negate_if(Expr condition, Expr x);

struct Rounded {
  Expr real;
  /// An i32. Meaningless, though defined, for an infinity or NaN.
  Expr integer;
};

/// The integer nearest to `x * factor`, which is below 2^22 in magnitude.
Rounded nearest_integer(Expr x, f64 factor);

/// `mantissa * 2^exponent`, where the exponent is an i32.
struct Scaled {
  Expr mantissa;
  Expr exponent;
};

/// The magnitude of an ordinary `x`, with a mantissa in [least, 2 least) for a `least` in (0.5, 1].
Scaled decompose(Expr x, f64 least = 1);
/// `2^exponent` in the type of `model`, for a normal number's exponent.
Expr power_of_two(Expr model, Expr exponent);
/// `x * 2^exponent`, for an exponent within twice the range of normal numbers.
Expr scale(Expr x, Expr exponent);

}  // namespace reprise::ir::math
