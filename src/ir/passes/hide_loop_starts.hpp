#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Hides the first value of each integer that a loop may count with, unless that or the loop's end is a constant.
///
/// NVIDIA's compilers (CUDA 13.0, and Vulkan in driver 580) miss the sign in a loop from `b` to `4 - b`, and give it
/// four turns.
void hide_loop_starts(Kernel& kernel);

}  // namespace reprise::ir
