#pragma once

#include "ir/kernel.hpp"

namespace reprise::cpu::codegen {

/// Makes one wide store of those that fill neighbouring fields of an element, which may then be unaligned. A vector
/// that stores whole elements leaves no gaps to mask.
void join_stores(ir::Kernel& kernel);

}  // namespace reprise::cpu::codegen
