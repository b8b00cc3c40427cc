#pragma once

#include "backends/vulkan/cooperative_matrix.hpp"
#include "backends/vulkan/driver.hpp"

namespace reprise::vulkan {

/// Puts `part` at the front of the chain of structures that follows `head`.
template <class Head, class Part>
void chain(Head& head, Part& part) {
  part.pNext = head.pNext;
  head.pNext = &part;
}

/// The feature structures that we ask about and enable. Those of extensions are chained only where they exist.
struct FeatureChain {
  FeatureChain() {
    chain(all, v11);
    chain(all, v12);
  }
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;
  ~FeatureChain() = default;

  VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR reconvergence{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
  CooperativeMatrixFeatures matrices;
  Bfloat16Features bfloat16;
};

inline constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";

}  // namespace reprise::vulkan
