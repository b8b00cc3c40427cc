#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Turns an `f32` or `f64` sum or difference into `fma` where one side is a product that nothing else uses. It is for
/// back ends that fuse nothing themselves, and does nothing unless the kernel is `Math::standard`.
void fuse_multiply_add(Kernel& kernel);

}  // namespace reprise::ir
