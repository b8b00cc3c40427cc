#include "backends/vulkan/context.hpp"

#include "backends/vulkan/feature_chain.hpp"
#include "backends/vulkan/inspector.hpp"

namespace reprise::vulkan {
namespace {

/// Gives the extensions that go with the features.
std::vector<const char*> enable(const Features& features, FeatureChain& wanted) {
  wanted.all.features.shaderInt64 = VK_TRUE;
  wanted.v12.bufferDeviceAddress = VK_TRUE;
  wanted.v12.timelineSemaphore = VK_TRUE;
  wanted.all.features.shaderFloat64 = features.has_f64;
  wanted.v12.shaderFloat16 = features.converts_f16 || features.matrix_units.has_f16;
  wanted.v12.storageBuffer8BitAccess = features.buffers.has_8_bits;
  wanted.v11.storageBuffer16BitAccess = features.buffers.has_16_bits;
  wanted.v12.shaderBufferInt64Atomics = features.buffers.has_64_bit_atomics;
  wanted.v12.shaderInt8 = features.arrays.has_8_bits;
  wanted.all.features.shaderInt16 = features.arrays.has_16_bits;
  wanted.v12.shaderSharedInt64Atomics = features.arrays.has_64_bit_atomics;
  wanted.v12.shaderSubgroupExtendedTypes = features.subgroups.combines_64_bit_integers;
  wanted.float_atomics.shaderBufferFloat32AtomicAdd = features.buffers.adds_f32;
  wanted.float_atomics.shaderBufferFloat64AtomicAdd = features.buffers.adds_f64;
  wanted.float_atomics.shaderSharedFloat32AtomicAdd = features.arrays.adds_f32;
  wanted.float_atomics.shaderSharedFloat64AtomicAdd = features.arrays.adds_f64;
  wanted.size_control.subgroupSizeControl = features.pins_subgroup_size;
  wanted.size_control.computeFullSubgroups = features.fills_subgroups;
  wanted.reconvergence.shaderSubgroupUniformControlFlow = features.reconverges_subgroups;
  wanted.matrices.cooperativeMatrix = wanted.v12.vulkanMemoryModel = features.matrix_units.has_f16;
  // With that model on, even modules that do not use it need this for their atomics.
  wanted.v12.vulkanMemoryModelDeviceScope = wanted.v12.vulkanMemoryModel;
  wanted.bfloat16.shaderBFloat16Type = wanted.bfloat16.shaderBFloat16CooperativeMatrix = features.matrix_units.has_bf16;

  std::vector<const char*> extensions;
  const auto extend = [&](bool is_needed, const char* name, auto& part) {
    if (!is_needed) return;
    extensions.push_back(name);
    chain(wanted.all, part);
  };
  extend(features.buffers.adds_f32 || features.buffers.adds_f64 || features.arrays.adds_f32 || features.arrays.adds_f64,
         VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, wanted.float_atomics);
  extend(features.pins_subgroup_size || features.fills_subgroups, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
         wanted.size_control);
  extend(features.reconverges_subgroups, VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME,
         wanted.reconvergence);
  extend(features.matrix_units.has_f16, kCooperativeMatrixExtension, wanted.matrices);
  extend(features.matrix_units.has_bf16, kBfloat16Extension, wanted.bfloat16);
  return extensions;
}

}  // namespace

Context::Context(Adapter chosen) : adapter(std::move(chosen)) {
  FeatureChain wanted;
  std::vector<const char*> extensions = enable(adapter.features, wanted);
  if (adapter.is_portability_subset) extensions.push_back(kPortabilitySubset);
  const std::vector<float> priorities(adapter.native_queues, 1);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = adapter.queue_family,
                                       .queueCount = adapter.native_queues,
                                       .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &wanted.all,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<u32>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(instance().CreateDevice(adapter.handle, &info, nullptr, &device), "vkCreateDevice", ErrorCode::unsupported);
#define LOAD(name) name = reinterpret_cast<PFN_vk##name>(instance().GetDeviceProcAddr(device, "vk" #name));
  REPRISE_VULKAN_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
  if (inspector().on_device) inspector().on_device(*this);
}

Context::~Context() {
  if (const DriverUse use; use) DestroyDevice(device, nullptr);
}

}  // namespace reprise::vulkan
