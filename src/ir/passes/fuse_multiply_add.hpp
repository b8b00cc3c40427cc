#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// A float `multiply`'s `immediate` if it may be fused even under `Math::strict`: a term of a sum whose order is free.
inline constexpr u64 kMayBeFused = 1;

/// Turns an `f32` or `f64` sum or difference into `fma` where one side is a product that nothing else uses. It is for
/// back ends that fuse nothing themselves. It takes any product under `Math::standard`, and else only those so marked.
void fuse_multiply_add(Kernel& kernel);

}  // namespace reprise::ir
