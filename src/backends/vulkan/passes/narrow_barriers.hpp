#pragma once

#include <span>

#include "backends/vulkan/spirv/storage.hpp"

namespace reprise::vulkan {

/// A `barrier`'s `immediate` if it need not order accesses to buffers.
inline constexpr u64 kOrdersOnlyArrays = 1;

/// Marks the barriers that do not lie between two accesses to buffers that change. On NVIDIA's driver each of the
/// others brings a fence, which waits for the loads that were meant to be in flight across it.
void narrow_barriers(ir::Kernel& kernel, std::span<const Sharing> sharing);

}  // namespace reprise::vulkan
