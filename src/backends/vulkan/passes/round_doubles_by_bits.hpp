#pragma once

#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// Replaces `trunc`, `floor`, `ceil` and `rint` of an `f64` with integer code. Without AVX-512, lavapipe's own lose the
/// sign of zero and leave large numbers unrounded. It follows `expand_math`, whose code uses them.
void round_doubles_by_bits(ir::Kernel& kernel);

}  // namespace reprise::vulkan
