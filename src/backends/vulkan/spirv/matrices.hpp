#pragma once

// SPV_KHR_cooperative_matrix and SPV_KHR_bfloat16, declared here since Debian 12's headers predate them.

#include "backends/vulkan/features.hpp"
#include "backends/vulkan/spirv/storage.hpp"

namespace reprise::vulkan {

inline constexpr auto kOpTypeCooperativeMatrixKHR = static_cast<spv::Op>(4456);
inline constexpr auto kOpCooperativeMatrixLoadKHR = static_cast<spv::Op>(4457);
inline constexpr auto kOpCooperativeMatrixMulAddKHR = static_cast<spv::Op>(4459);
inline constexpr auto kCapabilityCooperativeMatrixKHR = static_cast<spv::Capability>(6022);
inline constexpr auto kCapabilityBFloat16TypeKHR = static_cast<spv::Capability>(5116);
inline constexpr auto kCapabilityBFloat16CooperativeMatrixKHR = static_cast<spv::Capability>(5118);

/// Writes a `MatrixOperation`, and names its results.
void write_matrix_operation(Values& values, Storage& storage, const MatrixUnits& units,
                            const ir::Instruction& instruction);

}  // namespace reprise::vulkan
