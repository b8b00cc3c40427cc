#pragma once

#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// Passes the operands of 64-bit integer atomics through an integer operation. Lavapipe keeps the type `f64` across a
/// bitcast, and without AVX-512 its compiler then aborts the process. It follows `address_memory`.
void retype_atomic_operands(ir::Kernel& kernel);

}  // namespace reprise::vulkan
