#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Compares a u32 index with a size in 32 bits, which is one instruction on a GPU and not two.
void narrow_comparisons(Kernel& kernel);

}  // namespace reprise::ir
