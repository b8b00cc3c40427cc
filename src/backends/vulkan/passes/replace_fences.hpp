#pragma once

#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// For lavapipe, which takes a memory barrier for a group's barrier, and abandons the group once any subgroup has
/// ended. Its atomics are the processor's own sequentially consistent ones, so each `fence` becomes an atomic on a
/// spare word of shared memory, beside those of `expand_group_any`.
void replace_fences(ir::Kernel& kernel);

}  // namespace reprise::vulkan
