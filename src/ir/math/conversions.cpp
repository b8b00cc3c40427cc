#include <cmath>

#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

using S = ScalarType;

constexpr u32 kHalfSign = 0x8000;
constexpr u32 kF16Infinity = 0x7c00;
constexpr u32 kF16LeastNormal = 0x0400;
constexpr u32 kF16QuietNan = 0x7e00;
constexpr u32 kBf16QuietNan = 0x7fc0;
constexpr u32 kF32Infinity = 0x7f800000;
/// How many more fraction bits an f32 has than an f16, and the difference of their biases in its exponent field.
constexpr u32 kExtraBits = 13;
constexpr u32 kExtraBias = (127 - 15) << 23;

Expr shift_right_to_even(Expr bits, u32 count) {
  return (bits + ((1U << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

Expr f16_magnitude(Expr x) {
  const Expr magnitude = abs(x);
  const Expr normal = shift_right_to_even(magnitude.bits() - kExtraBias, kExtraBits);
  // The last place of 0.5 is the least f16, so this sum does the rounding.
  const Expr subnormal = (magnitude + 0.5).bits() - float_bits(0.5, S::f32);
  return select(is_nan(x), kF16QuietNan, select(magnitude < 0x1p-14, subnormal, at_most(normal, kF16Infinity)));
}

}  // namespace

Expr saturating_cast(Expr x, ScalarType integer) {
  const u32 digits = size_bits(integer) - (is_signed(integer) ? 1 : 0);
  const u64 greatest = ~u64{0} >> (64 - digits);
  const f64 limit = std::ldexp(1.0, static_cast<int>(digits));
  const Expr is_too_high = x >= limit;
  const Expr in_range = select(is_too_high | is_nan(x), 0, at_least(x, is_signed(integer) ? -limit : 0));
  return select(is_too_high, greatest, in_range.cast(size_bytes(integer) < 4 ? S::i32 : integer).cast(integer));
}

Expr half_to_f32(Expr x) {
  const Expr bits = x.bits().cast(S::u32);
  if (x.type() == S::bf16) return (bits << 16).bitcast(S::f32);
  const Expr magnitude = bits & (kHalfSign - 1);
  const Expr shifted = magnitude << kExtraBits;
  const Expr normal = select(magnitude >= kF16Infinity, shifted | kF32Infinity, shifted + kExtraBias);
  const Expr subnormal = (magnitude.cast(S::f32) * 0x1p-24).bits();
  return (select(magnitude < kF16LeastNormal, subnormal, normal) | ((bits & kHalfSign) << 16)).bitcast(S::f32);
}

Expr f32_to_half(Expr x, ScalarType half) {
  const Expr bits = half == S::bf16 ? select(is_nan(x), kBf16QuietNan, shift_right_to_even(x.bits(), 16))
                                    : f16_magnitude(x) | ((x.bits() >> 16) & kHalfSign);
  return bits.cast(S::u16).bitcast(half);
}

}  // namespace reprise::ir::math
