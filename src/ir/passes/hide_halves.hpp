#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Hides where each `f16` came from before it is widened, unless it came straight from memory that the kernel does not
/// write. It follows `widen_halves`.
///
/// NVIDIA's Vulkan driver 580 drops a conversion to `f16` and back, rounding and overflow included, whatever the module
/// asks. It and CUDA 13.0 also take a choice between the bits 1 and 0 for one between the halves 1.0 and 0.0.
void hide_halves(Kernel& kernel);

}  // namespace reprise::ir
