#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Rewrites each `for_` as a `loop` over a variable.
void expand_for_loops(Kernel& kernel);

}  // namespace reprise::ir
