#pragma once

#include "backends/vulkan/features.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// Rewrites memory accesses as those that the device has. Afterwards the index of a buffer access is a byte address,
/// and a wide one has at most four lanes. A shared or local array holds words of one type, and each access to it is of
/// one word. Nothing loads or stores a bool, and the only float atomic is `atomic_add`.
///
/// Throws `unsupported` for 64-bit atomics where there are none.
void address_memory(ir::Kernel& kernel, const Features& features);

}  // namespace reprise::vulkan
