#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// The shared memory that `expand_group_any` adds to a kernel.
inline constexpr u32 kGroupAnyBytes = 16;

/// Rewrites each `group_any` as one barrier and a flag in shared memory.
void expand_group_any(Kernel& kernel);

}  // namespace reprise::ir
