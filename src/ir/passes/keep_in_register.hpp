#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Loads an invocation's element of buffer `memory` at most once, and stores it as the kernel ends if
/// `is_needed_after`. The kernel has no `return_`, its accesses to the buffer are own and plain (habits.hpp), and no
/// other overlaps it.
void keep_in_register(Kernel& kernel, u32 memory, bool is_needed_after);

}  // namespace reprise::ir
