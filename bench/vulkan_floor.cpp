// What hand-written Vulkan achieves on the first device: 150 dependent dispatches, re-encoded or replayed.
// Build: glslangValidator --target-env vulkan1.2 --vn kShader vulkan_floor.comp -o shader.h
//        g++ -O2 -std=c++20 -I. vulkan_floor.cpp -lvulkan -o vulkan_floor
#include <vulkan/vulkan.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "shader.h"

#define CHECK(call)                                                \
  do {                                                             \
    if (int code = static_cast<int>(call)) {                       \
      std::printf("line %d: %s gave %d\n", __LINE__, #call, code); \
      std::exit(1);                                                \
    }                                                              \
  } while (0)

static double now_us() {
  using namespace std::chrono;
  return duration<double, std::micro>(steady_clock::now().time_since_epoch()).count();
}

template <class F>
double median_us(int runs, F body) {
  std::vector<double> times;
  for (int i = 0; i < runs + 2; ++i) {
    double start = now_us();
    body();
    if (i >= 2) times.push_back(now_us() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main() {
  VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app};
  VkInstance instance;
  CHECK(vkCreateInstance(&instance_info, nullptr, &instance));
  uint32_t one = 1;
  VkPhysicalDevice card;
  CHECK(vkEnumeratePhysicalDevices(instance, &one, &card) < 0);
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(card, &properties);
  std::printf("%s\n", properties.deviceName);

  float priority = 1;
  VkDeviceQueueCreateInfo queue_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .bufferDeviceAddress = VK_TRUE};
  VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue_info};
  VkDevice device;
  CHECK(vkCreateDevice(card, &device_info, nullptr, &device));
  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);

  VkBufferCreateInfo buffer_info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = 2 * 65536 * 4,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(card, &kinds);
  uint32_t kind = 0;
  while (!(needs.memoryTypeBits >> kind & 1) ||
         !(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
    ++kind;
  VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                  .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo memory_info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .pNext = &flags,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex = kind};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &memory_info, nullptr, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  VkBufferDeviceAddressInfo address_info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer};
  VkDeviceAddress base = vkGetBufferDeviceAddress(device, &address_info);

  VkShaderModuleCreateInfo module_info{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof kShader, .pCode = kShader};
  VkShaderModule module;
  CHECK(vkCreateShaderModule(device, &module_info, nullptr, &module));
  VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 16};
  VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));
  auto make_pipeline = [&](uint32_t group_size, uint32_t ring_size) {
    uint32_t constants[2] = {group_size, ring_size};
    VkSpecializationMapEntry entries[2] = {{0, 0, 4}, {1, 4, 4}};
    VkSpecializationInfo specialization{2, entries, sizeof constants, constants};
    VkComputePipelineCreateInfo pipeline_info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                        .module = module,
                                                        .pName = "main",
                                                        .pSpecializationInfo = &specialization},
                                              .layout = layout};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, nullptr, &pipeline));
    return pipeline;
  };
  VkPipeline pipeline = make_pipeline(64, 0);
  uint32_t groups = 1, bytes = 256;

  VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
  VkCommandBufferAllocateInfo commands_info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &commands_info, &commands));
  VkFenceCreateInfo fence_info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence;
  CHECK(vkCreateFence(device, &fence_info, nullptr, &fence));

  auto encode = [&](int launches) {
    VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (int i = 0; i < launches; ++i) {
      VkDeviceAddress arguments[2] = {base + (i % 2) * bytes, base + (1 - i % 2) * bytes};
      vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof arguments, arguments);
      vkCmdDispatch(commands, groups, 1, 1);
      VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                              VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
      vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                           &barrier, 0, nullptr, 0, nullptr);
    }
    CHECK(vkEndCommandBuffer(commands));
  };
  auto run = [&](bool poll) {
    VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, fence));
    if (poll)
      while (vkGetFenceStatus(device, fence) == VK_NOT_READY) {
      }
    else
      CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
  };
  for (int launches : {1, 150})
    for (bool poll : {false, true}) {
      double fresh = median_us(100, [&] {
        encode(launches);
        run(poll);
      });
      double replayed = median_us(100, [&] { run(poll); });
      std::printf("%d dependent dispatches, %s: re-encoded %.1f us, replayed %.1f us\n", launches,
                  poll ? "polling the fence" : "blocking wait", fresh, replayed);
    }
  for (uint32_t size : {64, 65536}) {
    uint32_t group_size = std::min(size, 256u);
    pipeline = make_pipeline(group_size, size);
    groups = size / group_size;
    bytes = size * 4;
    encode(150);
    std::printf("dispatches that read their neighbours, %u threads: %.1f us\n", size,
                median_us(100, [&] { run(true); }));
  }
}
