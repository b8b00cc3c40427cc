#pragma once

// What the machine's physical devices are and can do.

#include "backends/vulkan/driver.hpp"
#include "backends/vulkan/features.hpp"
#include "runtime/backend.hpp"

namespace reprise::vulkan {

struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  /// Less what `REPRISE_VULKAN_WITHOUT` names.
  Features features;
  VkPhysicalDeviceMemoryProperties memory{};
  u32 queue_family = 0;
  /// Whether tables may lie in device memory that the host can write, if there is any.
  bool maps_tables = true;
  u32 native_queues = 1;
  /// The bits of a timestamp that count, none if the queues have no clock, and the length of a tick.
  u32 clock_bits = 0;
  f64 tick_nanoseconds = 1;
  bool is_portability_subset = false;
  /// Differs between any two drivers that might not read each other's pipeline caches.
  std::string identity;
};

struct Adapters {
  /// Best first.
  std::vector<Adapter> usable;
  /// The other devices, each with what it lacks.
  std::string refused;
};

/// Throws `unsupported` without a driver, and `invalid_argument` for a name in `REPRISE_VULKAN_WITHOUT` that is none.
Adapters find_adapters();

}  // namespace reprise::vulkan
