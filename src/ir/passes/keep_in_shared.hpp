#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Works on a copy of buffer `memory` in shared memory, which is written back as the kernel ends. The kernel runs as
/// one group on one axis, has no `return_` and ends with a barrier. The buffer has at most `capacity` elements, its
/// accesses are plain (habits.hpp), and no other overlaps it.
void keep_in_shared(Kernel& kernel, u32 memory, u32 capacity);

}  // namespace reprise::ir
