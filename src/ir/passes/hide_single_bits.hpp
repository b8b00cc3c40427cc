#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Hides each integer that is masked to its lowest bit, and each masked integer that is multiplied.
///
/// NVIDIA's Vulkan driver 580 makes a choice of `(x & 1) * y`, and tests the wrong bits if `x` has or had 64.
void hide_single_bits(Kernel& kernel);

}  // namespace reprise::ir
