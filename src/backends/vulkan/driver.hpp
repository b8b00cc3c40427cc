#pragma once

// The Vulkan loader, opened at run time. Its functions live in tables of our own, so the library defines no `vk` symbol
// that could clash with a program's own use of Vulkan.

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>
#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <span>
#include <string_view>
#include <vector>

// clang-format off
#define REPRISE_VULKAN_INSTANCE_FUNCTIONS(X)                                                                  \
  X(CreateDevice) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(GetDeviceProcAddr)      \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)           \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)

#define REPRISE_VULKAN_DEVICE_FUNCTIONS(X)                                                                    \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(CmdBindPipeline)    \
  X(CmdCopyBuffer) X(CmdDispatch) X(CmdDispatchIndirect) X(CmdPipelineBarrier) X(CmdPushConstants)            \
  X(CmdUpdateBuffer) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) X(CreatePipelineCache)    \
  X(CreatePipelineLayout) X(CreateSemaphore) X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool)     \
  X(DestroyDevice) X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyPipelineLayout) X(DestroySemaphore)    \
  X(DestroyShaderModule) X(DeviceWaitIdle) X(EndCommandBuffer) X(FreeMemory) X(GetBufferDeviceAddress)        \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetPipelineCacheData) X(GetSemaphoreCounterValue)        \
  X(MapMemory) X(QueueSubmit) X(WaitSemaphores)                                                               \
  X(CmdCopyQueryPoolResults) X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreateQueryPool) X(DestroyQueryPool)
// clang-format on

namespace reprise::vulkan {

#define REPRISE_VULKAN_DECLARE(name) PFN_vk##name name = nullptr;
struct InstanceFunctions {
  REPRISE_VULKAN_INSTANCE_FUNCTIONS(REPRISE_VULKAN_DECLARE)
};
struct DeviceFunctions {
  REPRISE_VULKAN_DEVICE_FUNCTIONS(REPRISE_VULKAN_DECLARE)
};
#undef REPRISE_VULKAN_DECLARE

/// It lasts as long as the process, since drivers do not all survive being unloaded.
struct Instance : InstanceFunctions {
  VkInstance handle = VK_NULL_HANDLE;
  bool is_validated = false;
  /// A validation layer refuses the extensions of any later release of Vulkan than its own.
  u32 newest_release = ~0U;
  /// `vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR`, or null.
  PFN_vkVoidFunction list_matrix_products = nullptr;
  /// Null without `VK_EXT_debug_utils`.
  PFN_vkSetDebugUtilsObjectNameEXT set_object_name = nullptr;
};

/// Throws `unsupported` if there is no loader or no driver.
const Instance& instance();

/// Throws `out_of_memory`, `device_lost` or else `otherwise` for a result that is an error.
void check(VkResult result, std::string_view call, ErrorCode otherwise = ErrorCode::device_lost);

/// What a function that takes a count and an array gives.
template <class T, class Query>
std::vector<T> enumerate(const Query& query) {
  u32 count = 0;
  query(&count, static_cast<T*>(nullptr));
  std::vector<T> items(count);
  query(&count, items.data());
  items.resize(count);
  return items;
}

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name);

}  // namespace reprise::vulkan
