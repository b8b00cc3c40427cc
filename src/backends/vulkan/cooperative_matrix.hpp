#pragma once

// VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16, declared here since Debian 12's headers predate them.

#include "backends/vulkan/driver.hpp"
#include "backends/vulkan/features.hpp"

namespace reprise::vulkan {

inline constexpr const char* kCooperativeMatrixExtension = "VK_KHR_cooperative_matrix";
inline constexpr const char* kBfloat16Extension = "VK_KHR_shader_bfloat16";
/// The releases that introduced them.
inline constexpr u32 kCooperativeMatrixRelease = VK_MAKE_API_VERSION(0, 1, 3, 255);
inline constexpr u32 kBfloat16Release = VK_MAKE_API_VERSION(0, 1, 4, 311);

struct CooperativeMatrixFeatures {
  u32 sType = 1000506000;
  void* pNext = nullptr;
  VkBool32 cooperativeMatrix = VK_FALSE;
  VkBool32 cooperativeMatrixRobustBufferAccess = VK_FALSE;
};

struct Bfloat16Features {
  u32 sType = 1000141000;
  void* pNext = nullptr;
  VkBool32 shaderBFloat16Type = VK_FALSE;
  VkBool32 shaderBFloat16DotProduct = VK_FALSE;
  VkBool32 shaderBFloat16CooperativeMatrix = VK_FALSE;
};

/// The largest product of `f16` into `f32` that the device has and that tiles can be cut into, if any. The device has
/// the first extension.
MatrixUnits find_matrix_units(VkPhysicalDevice device, u32 subgroup_size, bool has_bfloat16);

}  // namespace reprise::vulkan
