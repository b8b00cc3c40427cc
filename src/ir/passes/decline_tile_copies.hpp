#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// A `tile_copy`'s `offset_bytes` if its kernel is a variant that a tuner times against one without it.
inline constexpr u32 kCopyIsAskedFor = 1;

/// Makes each `tile_copy` false. What a kernel does in that case is no longer in a branch, so that later passes can
/// overlap its loads with the work that follows.
void decline_tile_copies(Kernel& kernel);

}  // namespace reprise::ir
