#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

// NVIDIA's compilers (CUDA 13.0, and Vulkan in driver 580) miss the sign in a loop from `b` to `4 - b`, and give it
// four turns. Each hidden value can cost a register, so these hide no more than they must.

/// Hides the first value of each integer variable that a loop counts with, unless that is a constant.
void hide_counter_starts(Kernel& kernel);

/// Hides where each `for_` begins, unless that or its end is a constant.
void hide_for_starts(Kernel& kernel);

}  // namespace reprise::ir
