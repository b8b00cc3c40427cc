#include "backends/vulkan/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backends/vulkan/inspector.hpp"
#include "base/shared_library.hpp"

namespace reprise::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

std::string describe(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "VK_ERROR_OUT_OF_HOST_MEMORY";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "VK_ERROR_OUT_OF_DEVICE_MEMORY";
    case VK_ERROR_INITIALIZATION_FAILED: return "VK_ERROR_INITIALIZATION_FAILED";
    case VK_ERROR_DEVICE_LOST: return "VK_ERROR_DEVICE_LOST";
    case VK_ERROR_MEMORY_MAP_FAILED: return "VK_ERROR_MEMORY_MAP_FAILED";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "VK_ERROR_INCOMPATIBLE_DRIVER";
    case VK_ERROR_TOO_MANY_OBJECTS: return "VK_ERROR_TOO_MANY_OBJECTS";
    case VK_ERROR_UNKNOWN: return "VK_ERROR_UNKNOWN";
    default: return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

VKAPI_ATTR VkBool32 VKAPI_CALL pass_on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                               VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                               const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
  inspector().on_message(data->pMessage);
  return VK_FALSE;
}

PFN_vkGetInstanceProcAddr open_loader() {
  const std::array<std::string, 4> names{"libvulkan.so.1", "libvulkan.so", "libvulkan.1.dylib", "libMoltenVK.dylib"};
  std::string reason;
  const auto library = detail::SharedLibrary::open(names, reason);
  if (!library) throw Error(ErrorCode::unsupported, "the Vulkan loader did not load: " + reason);
  const auto find = library->find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  if (find == nullptr || find(nullptr, "vkEnumerateInstanceVersion") == nullptr) {
    throw Error(ErrorCode::unsupported, "the Vulkan loader is older than Vulkan 1.1");
  }
  return find;
}

Instance create_instance() {
  const PFN_vkGetInstanceProcAddr find = open_loader();
  Instance instance;
#define FIND(name) reinterpret_cast<PFN_vk##name>(find(instance.handle, "vk" #name))
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Reprise", .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  std::vector<const char*> extensions;

  const auto offered = enumerate<VkExtensionProperties>(
      [&](u32* count, auto* items) { FIND(EnumerateInstanceExtensionProperties)(nullptr, count, items); });
  if (has_extension(offered, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }

  const VkValidationFeatureEnableEXT synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT validation{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                           .enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &synchronization};
  if (inspector().on_message) {
    for (const VkLayerProperties& layer : enumerate<VkLayerProperties>(FIND(EnumerateInstanceLayerProperties))) {
      if (layer.layerName != std::string_view(kValidationLayer)) continue;
      instance.is_validated = true;
      instance.newest_release = layer.specVersion;
    }
  }
  const bool has_debug_utils = instance.is_validated || has_extension(offered, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  if (has_debug_utils) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  if (instance.is_validated) {
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
    info.pNext = &validation;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &kValidationLayer;
  }
  info.enabledExtensionCount = static_cast<u32>(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();

  const VkResult result = FIND(CreateInstance)(&info, nullptr, &instance.handle);
  if (result != VK_SUCCESS) {
    throw Error(ErrorCode::unsupported, "no Vulkan driver started: vkCreateInstance gave " + describe(result));
  }
#define LOAD(name) instance.name = FIND(name);
  REPRISE_VULKAN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
  instance.list_matrix_products = find(instance.handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  if (has_debug_utils) instance.set_object_name = FIND(SetDebugUtilsObjectNameEXT);

  if (instance.is_validated) {
    const VkDebugUtilsMessengerCreateInfoEXT listener{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = &pass_on_message};
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    check(FIND(CreateDebugUtilsMessengerEXT)(instance.handle, &listener, nullptr, &messenger),
          "vkCreateDebugUtilsMessengerEXT", ErrorCode::unsupported);
  }
#undef FIND
  return instance;
}

}  // namespace

Inspector& inspector() {
  // Never destroyed: the layer may speak while the process exits.
  static Inspector& only = *new Inspector;
  return only;
}

const Instance& instance() {
  static const Instance only = create_instance();
  return only;
}

void check(VkResult result, std::string_view call, ErrorCode otherwise) {
  if (result >= VK_SUCCESS) return;
  const bool is_memory = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
                         result == VK_ERROR_TOO_MANY_OBJECTS || result == VK_ERROR_MEMORY_MAP_FAILED;
  const ErrorCode code = result == VK_ERROR_DEVICE_LOST ? ErrorCode::device_lost
                         : is_memory                    ? ErrorCode::out_of_memory
                                                        : otherwise;
  throw Error(code, fmt::format("{} gave {}", call, describe(result)));
}

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const auto& extension) { return extension.extensionName == name; });
}

}  // namespace reprise::vulkan
