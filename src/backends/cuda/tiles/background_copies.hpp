#pragma once

#include "ir/kernel.hpp"

namespace reprise::cuda {

/// Turns each late store of 16 bytes that come straight from a buffer into a `Native` copy. Copies that go just before
/// a product on tensor cores are spread through it, where issuing them costs no time.
void copy_in_background(ir::Kernel& kernel);

}  // namespace reprise::cuda
