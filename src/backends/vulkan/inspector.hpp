#pragma once

#include <reprise/types.hpp>

#include <functional>
#include <span>
#include <string_view>

namespace reprise::vulkan {

struct DeviceFunctions;

/// How tests look inside the back end. Each part is optional.
struct Inspector {
  /// Set before the first device is listed, it turns on the validation layer where that is installed, and gets its
  /// warnings and errors, on any thread.
  std::function<void(std::string_view)> on_message;
  std::function<void(std::span<const u32>)> on_module;
  /// May replace the functions of a device that is being opened.
  std::function<void(DeviceFunctions&)> on_device;
};

Inspector& inspector();

}  // namespace reprise::vulkan
