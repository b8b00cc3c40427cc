#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// What a back end's own instructions get right. The defaults assume no more than Vulkan promises.
struct NativeMath {
  /// `fma` rounds once.
  bool fused_fma = false;
  /// Division, `sqrt` and `rsqrt` are within their bounds for all operands. Otherwise they are trusted only for normal
  /// numbers of moderate size, and to the precision of an `f32`.
  bool divide_and_roots = false;
  /// Float `min` and `max` order zeros and pass on NaN.
  bool min_and_max = false;
  /// Casts from float to integer saturate, and give 0 for NaN.
  bool saturating_casts = false;
  /// Casts between `f32` and that type round to nearest even and keep subnormals. Otherwise they become integer code
  /// and a `bitcast` to or from `u16`.
  bool f16_casts = false;
  bool bf16_casts = false;
  /// `exp2` of an `f32` is within its bound, but for subnormal results.
  bool f32_exp2 = false;
};

/// Replaces `round`, `copysign`, each operation from `cbrt` to `fmod`, and what `native` lacks, with plain arithmetic.
/// It follows `widen_halves`. Code for `f32` uses no `f64`.
///
/// The back end must then compile float arithmetic as written, neither fused nor reordered, unless the kernel is still
/// `Math::fast`. Such a kernel keeps every `fma`, and in `f32` its division, `sqrt`, `rsqrt`, `exp`, `exp2`, `log`,
/// `log2`, `sin` and `cos`. It becomes `Math::standard` if it uses an expansion that reordering would break.
void expand_math(Kernel& kernel, const NativeMath& native);

}  // namespace reprise::ir
