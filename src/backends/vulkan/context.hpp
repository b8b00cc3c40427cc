#pragma once

// An open device, and the ownership of its objects.

#include <utility>

#include "backends/vulkan/adapter.hpp"
#include "backends/vulkan/process_exit.hpp"

namespace reprise::vulkan {

class Context : public DeviceFunctions {
 public:
  /// Enables exactly the adapter's features, so the validation layer notices any other that is used.
  explicit Context(Adapter chosen);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Adapter adapter;
  VkDevice device = VK_NULL_HANDLE;
};

template <class Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(const Context& context, Handle handle, Destroy destroy)
      : device_(context.device), handle_(handle), destroy_(destroy) {}
  /// Calls `create`, whose name is `call`.
  template <class Create, class Info>
  Owned(const Context& context, Create create, Destroy destroy, const Info& info, std::string_view call)
      : device_(context.device), destroy_(destroy) {
    check(create(device_, &info, nullptr, &handle_), call);
  }
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    const DriverUse use;
    if (use && handle_ != VK_NULL_HANDLE) destroy_(device_, handle_, nullptr);
  }

  operator Handle() const { return handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

}  // namespace reprise::vulkan
