#include "backends/vulkan/probe.hpp"

#include <cstdlib>

#include "backends/vulkan/inspector.hpp"
#include "backends/vulkan/vulkan_backend.hpp"

namespace reprise::test {
namespace {

using vulkan::DeviceFunctions;

DriverCalls counts;
DeviceFunctions real;

/// Has `watch` see the arguments of each call of `kFunction`.
template <auto kFunction, class Watch>
void spy_on(DeviceFunctions& functions, Watch /*watch*/) {
  functions.*kFunction = [](auto... arguments) {
    Watch()(arguments...);
    return (real.*kFunction)(arguments...);
  };
}

void spy(DeviceFunctions& functions) {
  real = functions;
  spy_on<&DeviceFunctions::BeginCommandBuffer>(functions, [](auto...) { ++counts.begun; });
  spy_on<&DeviceFunctions::CmdPipelineBarrier>(functions, [](VkCommandBuffer, u32, u32 stages, auto...) {
    ++counts.barriers;
    counts.last_barrier_stages = stages;
  });
  spy_on<&DeviceFunctions::AllocateCommandBuffers>(functions, [](auto...) { ++counts.command_buffers; });
  spy_on<&DeviceFunctions::AllocateMemory>(functions, [](auto...) { ++counts.allocations; });
  spy_on<&DeviceFunctions::CreatePipelineCache>(functions,
                                                [](VkDevice, const VkPipelineCacheCreateInfo* info, auto...) {
                                                  if (info->initialDataSize != 0) ++counts.caches_with_data;
                                                });
  functions.QueueSubmit = [](VkQueue queue, u32 count, const VkSubmitInfo* submissions, VkFence fence) {
    if (++counts.submissions <= counts.lose_after) return real.QueueSubmit(queue, count, submissions, fence);
    // A device that is truly lost has stopped, so its memory may be freed at once.
    real.DeviceWaitIdle(counts.device);
    return VK_ERROR_DEVICE_LOST;
  };
  spy_on<&DeviceFunctions::GetDeviceQueue>(functions, [](VkDevice device, auto...) { counts.device = device; });
}

}  // namespace

DriverCalls& VulkanProbe::calls() { return counts; }

void VulkanProbe::SetUp() {
  const detail::Discovery found = vulkan::discover();
  if (!found.devices.empty()) return;
  ASSERT_EQ(std::getenv("CI"), nullptr) << found.reason;
  GTEST_SKIP() << found.reason;
}

void VulkanProbe::TearDown() {
  if (device_) device_->close();
  device_.reset();
}

Stream VulkanProbe::open(const std::string& without) {
  TearDown();
  std::destroy_at(&counts);
  std::construct_at(&counts);
  const ScopedVariable mask("REPRISE_VULKAN_WITHOUT", without);
  vulkan::inspector().on_device = &spy;
  device_ = Device::open("vulkan");
  vulkan::inspector().on_device = nullptr;
  return device_->new_stream();
}

}  // namespace reprise::test
