#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Replaces all tile instructions with loads and arithmetic: each invocation sums a small matrix in registers. A
/// product becomes a loop whose body has about `unrolled_products` multiplications, or at least four for each sum.
void expand_plain_tiles(Kernel& kernel, u32 unrolled_products);

}  // namespace reprise::ir
