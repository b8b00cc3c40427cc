#pragma once

#include <atomic>

#include "backends/vulkan/driver.hpp"
#include "support/device_test.hpp"
#include "support/scoped_variable.hpp"

namespace reprise::test {

struct DriverCalls {
  std::atomic<u32> begun = 0;
  std::atomic<u32> barriers = 0;
  std::atomic<u32> last_barrier_stages = 0;
  std::atomic<u32> submissions = 0;
  std::atomic<u32> command_buffers = 0;
  std::atomic<u32> allocations = 0;
  std::atomic<u32> caches_with_data = 0;
  std::atomic<VkDevice> device = VK_NULL_HANDLE;
  /// Submissions after this many are refused as if the device were lost.
  std::atomic<u32> lose_after = ~0U;
};

/// Opens Vulkan devices of its own, and counts their calls to the driver.
class VulkanProbe : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Closes the device before, and starts the counts again. `without` is as in `REPRISE_VULKAN_WITHOUT`.
  Stream open(const std::string& without = {});
  static DriverCalls& calls();

 private:
  std::optional<Device> device_;
};

}  // namespace reprise::test
