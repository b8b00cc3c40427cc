#pragma once

#include "backends/vulkan/features.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// The shared memory that the pass may add.
inline constexpr u32 kMatrixTableBytes = 1024;

/// Turns the tile instructions that the device's matrix units can do into `MatrixOperation`s. Others may remain.
void use_matrix_units(ir::Kernel& kernel, const Features& features);

}  // namespace reprise::vulkan
