#include "backends/vulkan/adapter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "backends/vulkan/feature_chain.hpp"
#include "backends/vulkan/feature_masks.hpp"
#include "backends/vulkan/memory.hpp"
#include "backends/vulkan/passes/use_matrix_units.hpp"
#include "ir/passes/expand_group_any.hpp"
#include "ir/verifier.hpp"

namespace reprise::vulkan {
namespace {

constexpr u32 kLeastGroupSize = 256;
/// A ballot is a u64.
constexpr u32 kMostSubgroupSize = 64;
constexpr u32 kGuessedComputeUnits = 32;

/// All that the driver says of a device of Vulkan 1.2 or later.
class Survey {
 public:
  explicit Survey(VkPhysicalDevice device) : device_(device) {
    const Instance& vk = instance();
    extensions_ = enumerate<VkExtensionProperties>(
        [&](u32* count, auto* items) { vk.EnumerateDeviceExtensionProperties(device, nullptr, count, items); });
    families_ = enumerate<VkQueueFamilyProperties>(
        [&](u32* count, auto* items) { vk.GetPhysicalDeviceQueueFamilyProperties(device, count, items); });
    const auto ask = [&](std::string_view extension, auto& head, auto& part) {
      if (has_extension(extensions_, extension)) chain(head, part);
    };
    chain(all_, v11_);
    chain(all_, v12_);
    ask(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, has_.all, has_.float_atomics);
    ask(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME, has_.all, has_.reconvergence);
    ask(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, has_.all, has_.size_control);
    ask(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, all_, sizes_);
    ask(VK_KHR_MAINTENANCE_4_EXTENSION_NAME, all_, buffers_);
    ask(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, all_, nvidia_);
    ask(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, all_, amd_);
    if (vk.newest_release >= kCooperativeMatrixRelease) ask(kCooperativeMatrixExtension, has_.all, has_.matrices);
    if (vk.newest_release >= kBfloat16Release) ask(kBfloat16Extension, has_.all, has_.bfloat16);
    vk.GetPhysicalDeviceFeatures2(device, &has_.all);
    vk.GetPhysicalDeviceProperties2(device, &all_);
  }

  /// What the device lacks of our requirements, or nothing.
  [[nodiscard]] std::string lacks() const {
    std::string list;
    const auto need = [&](bool has, std::string_view name) {
      if (!has) list.append(list.empty() ? "" : ", ").append(name);
    };
    need(has_.v12.bufferDeviceAddress, "bufferDeviceAddress");
    need(has_.v12.timelineSemaphore, "timelineSemaphore");
    need(has_.all.features.shaderInt64, "shaderInt64");
    need(max_group_size() >= kLeastGroupSize, "groups of 256 invocations");
    need(queue_family() < families_.size(), "a compute queue");
    return list;
  }

  [[nodiscard]] Adapter adapter() const {
    Adapter adapter{.handle = device_, .features = features(), .queue_family = queue_family()};
    instance().GetPhysicalDeviceMemoryProperties(device_, &adapter.memory);
    adapter.native_queues = std::min(families_[adapter.queue_family].queueCount, detail::kQueueCount);
    adapter.clock_bits = families_[adapter.queue_family].timestampValidBits;
    adapter.tick_nanoseconds = limits().timestampPeriod;
    adapter.is_portability_subset = has_extension(extensions_, kPortabilitySubset);
    const VkPhysicalDeviceProperties& device = all_.properties;
    adapter.identity =
        fmt::format("{:x} {:x} {:x} {} ", device.vendorID, device.deviceID, device.driverVersion, v12_.driverInfo);
    for (const u8 byte : device.pipelineCacheUUID) adapter.identity += fmt::format("{:02x}", byte);
    mask_features(adapter);
    adapter.info = info(adapter);
    return adapter;
  }

 private:
  [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return all_.properties.limits; }
  [[nodiscard]] u32 max_group_size() const {
    return std::min({limits().maxComputeWorkGroupInvocations, limits().maxComputeWorkGroupSize[0], ir::kMaxGroupSize});
  }

  [[nodiscard]] u32 queue_family() const {
    const auto computes = [](const VkQueueFamilyProperties& family) {
      return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    };
    return static_cast<u32>(std::ranges::find_if(families_, computes) - families_.begin());
  }

  [[nodiscard]] Features features() const {
    const VkPhysicalDeviceShaderAtomicFloatFeaturesEXT& atomics = has_.float_atomics;
    const bool has_f64 = has_.all.features.shaderFloat64;
    Features features{
        .has_f64 = has_f64,
        // Vulkan lets a driver round the product. This one is known not to.
        .fuses_fma = v12_.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
        // And it lets the error of exp2 grow with the operand. This one has the instruction that CUDA uses.
        .has_precise_exp2 = v12_.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
        .buffers = {.has_8_bits = has_.v12.storageBuffer8BitAccess != 0,
                    .has_16_bits = has_.v11.storageBuffer16BitAccess != 0,
                    .has_64_bit_atomics = has_.v12.shaderBufferInt64Atomics != 0,
                    .adds_f32 = atomics.shaderBufferFloat32AtomicAdd != 0,
                    .adds_f64 = has_f64 && atomics.shaderBufferFloat64AtomicAdd},
        .arrays = {.has_8_bits = has_.v12.shaderInt8 != 0,
                   .has_16_bits = has_.all.features.shaderInt16 != 0,
                   .has_64_bit_atomics = has_.v12.shaderSharedInt64Atomics != 0,
                   .adds_f32 = atomics.shaderSharedFloat32AtomicAdd != 0,
                   .adds_f64 = has_f64 && atomics.shaderSharedFloat64AtomicAdd},
        .push_bytes = std::min(limits().maxPushConstantsSize, kMostPushBytes) / 8 * 8,
        .max_groups = std::to_array(limits().maxComputeWorkGroupCount),
        .cuts_loops = v12_.driverID == VK_DRIVER_ID_MESA_LLVMPIPE,
        .fences_wait_for_group = v12_.driverID == VK_DRIVER_ID_MESA_LLVMPIPE,
        .has_lavapipe_float_faults = v12_.driverID == VK_DRIVER_ID_MESA_LLVMPIPE,
    };
    find_float_controls(features);
    find_subgroups(features);
    if (has_.matrices.cooperativeMatrix && has_.v12.vulkanMemoryModel && has_.v12.vulkanMemoryModelDeviceScope &&
        has_.v12.shaderFloat16 && features.fills_subgroups) {
      features.matrix_units =
          find_matrix_units(device_, features.subgroups.size,
                            has_.bfloat16.shaderBFloat16Type && has_.bfloat16.shaderBFloat16CooperativeMatrix);
    }
    features.converts_f16 = has_.v12.shaderFloat16 && features.f16_controls.keeps_specials &&
                            features.f16_controls.keeps_subnormals && features.f16_controls.rounds_to_even;
    return features;
  }

  void find_float_controls(Features& features) const {
    const auto set = [&](bool FloatControls::* mode, VkShaderFloatControlsIndependence independence, bool for_16,
                         bool for_32, bool for_64) {
      // Widths that cannot differ get a mode only if all of them have it.
      if (independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) for_16 = for_64 = for_16 && for_64;
      if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) for_16 = for_32 = for_64 = for_16 && for_32;
      features.f16_controls.*mode = for_16;
      features.f32_controls.*mode = for_32;
      features.f64_controls.*mode = for_64;
    };
    set(&FloatControls::keeps_specials, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
        v12_.shaderSignedZeroInfNanPreserveFloat16, v12_.shaderSignedZeroInfNanPreserveFloat32,
        v12_.shaderSignedZeroInfNanPreserveFloat64);
    set(&FloatControls::keeps_subnormals, v12_.denormBehaviorIndependence, v12_.shaderDenormPreserveFloat16,
        v12_.shaderDenormPreserveFloat32, v12_.shaderDenormPreserveFloat64);
    set(&FloatControls::rounds_to_even, v12_.roundingModeIndependence, v12_.shaderRoundingModeRTEFloat16,
        v12_.shaderRoundingModeRTEFloat32, v12_.shaderRoundingModeRTEFloat64);
  }

  /// Leaves subgroups of one invocation unless the device's are of a size that we can be sure of.
  void find_subgroups(Features& features) const {
    constexpr VkSubgroupFeatureFlags kNeeded =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if ((v11_.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
    if ((v11_.subgroupSupportedOperations & kNeeded) != kNeeded) return;
    u32 size = v11_.subgroupSize;
    const bool varies = sizes_.minSubgroupSize != sizes_.maxSubgroupSize;
    if (varies) {
      size = std::max(std::min(size, kMostSubgroupSize), sizes_.minSubgroupSize);
      if (!has_.size_control.subgroupSizeControl ||
          (sizes_.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 ||
          u64{size} * sizes_.maxComputeWorkgroupSubgroups < kLeastGroupSize) {
        return;
      }
    }
    if (size > kMostSubgroupSize) return;
    features.subgroups = {.size = size,
                          .combines = (v11_.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0,
                          .combines_64_bit_integers = has_.v12.shaderSubgroupExtendedTypes != 0};
    features.pins_subgroup_size = varies;
    features.fills_subgroups = has_.size_control.computeFullSubgroups && (varies || size == v11_.subgroupSize);
    features.reconverges_subgroups = has_.reconvergence.shaderSubgroupUniformControlFlow;
  }

  [[nodiscard]] DeviceInfo info(const Adapter& adapter) const {
    const Features& features = adapter.features;
    const VkPhysicalDeviceProperties& device = all_.properties;
    DeviceInfo info{
        .description = device.deviceName,
        .driver = fmt::format("Vulkan {}.{}, {} {}", VK_API_VERSION_MAJOR(device.apiVersion),
                              VK_API_VERSION_MINOR(device.apiVersion), v12_.driverName, v12_.driverInfo),
        .kind = device.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU            ? DeviceKind::software
                : device.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? DeviceKind::discrete_gpu
                                                                            : DeviceKind::integrated_gpu,
        .max_shared_bytes = limits().maxComputeSharedMemorySize / 16 * 16 - ir::kGroupAnyBytes -
                            (features.matrix_units.has_f16 ? kMatrixTableBytes : 0),
        .max_group_size = max_group_size(),
        .subgroup_size = features.subgroups.size,
        .compute_units = std::max(nvidia_.shaderSMCount, amd_.activeComputeUnitCount),
        .flushes_subnormals = !features.f32_controls.keeps_subnormals,
        .has_f64 = features.has_f64,
        .has_f16_tiles = features.matrix_units.has_f16,
        .has_bf16_tiles = features.matrix_units.has_bf16,
    };
    // On an H100, a step of a model of 2.5 GB took 1,394 us with 8 and 1,511 with 16.
    if (info.is_gpu()) info.preferred_loads_in_flight = 8;
    for (const VkMemoryHeap& heap : std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
      if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
        info.memory_bytes = std::max<u64>(info.memory_bytes, heap.size);
    }
    u64 largest = std::min<u64>(info.memory_bytes, v11_.maxMemoryAllocationSize);
    if (buffers_.maxBufferSize != 0) largest = std::min<u64>(largest, buffers_.maxBufferSize);
    // An allocation may need padding to be aligned.
    info.max_buffer_bytes = (largest / kMemoryAlignment - 1) * kMemoryAlignment;
    if (features.pins_subgroup_size) {
      const u64 most = u64{features.subgroups.size} * sizes_.maxComputeWorkgroupSubgroups;
      if (features.subgroups.size > 1) info.max_group_size = static_cast<u32>(std::min<u64>(info.max_group_size, most));
    }
    if (info.compute_units == 0) {
      info.compute_units =
          info.kind == DeviceKind::software ? std::max(std::thread::hardware_concurrency(), 1U) : kGuessedComputeUnits;
    }
    return info;
  }

  VkPhysicalDevice device_;
  std::vector<VkExtensionProperties> extensions_;
  std::vector<VkQueueFamilyProperties> families_;
  FeatureChain has_;
  VkPhysicalDeviceProperties2 all_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  VkPhysicalDeviceMaintenance4PropertiesKHR buffers_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia_{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd_{.sType =
                                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
};

}  // namespace

Adapters find_adapters() {
  const Instance& vk = instance();
  Adapters found;
  for (VkPhysicalDevice device : enumerate<VkPhysicalDevice>([&](u32* count, auto* items) {
         if (vk.EnumeratePhysicalDevices(vk.handle, count, items) < VK_SUCCESS) *count = 0;
       })) {
    VkPhysicalDeviceProperties properties;
    vk.GetPhysicalDeviceProperties(device, &properties);
    std::string lacks = "Vulkan 1.2";
    if (properties.apiVersion >= VK_API_VERSION_1_2) {
      const Survey survey(device);
      lacks = survey.lacks();
      if (lacks.empty()) found.usable.push_back(survey.adapter());
    }
    if (!lacks.empty()) {
      found.refused += fmt::format("{}{} lacks {}", found.refused.empty() ? "" : "; ", properties.deviceName, lacks);
    }
  }
  std::ranges::stable_sort(found.usable, [](const Adapter& left, const Adapter& right) {
    return std::pair(left.info.kind, right.info.memory_bytes) < std::pair(right.info.kind, left.info.memory_bytes);
  });
  for (std::size_t index = 0; index < found.usable.size(); ++index) {
    found.usable[index].info.name = fmt::format("vulkan:{}", index);
  }
  return found;
}

}  // namespace reprise::vulkan
