#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/moment.hpp"

namespace reprise::detail {

class DeviceState;

/// Calls functions when moments are reached, or the device is closed or lost, on a thread that lives while any wait.
class Completions {
 public:
  /// `device` is the owner of this.
  void add(const std::shared_ptr<DeviceState>& device, Moment moment, std::function<void()> callback);

 private:
  struct Waiter {
    Moment moment;
    std::function<void()> callback;
  };

  void serve(DeviceState& device);

  std::mutex mutex_;
  std::vector<Waiter> waiters_;
  bool is_serving_ = false;
};

}  // namespace reprise::detail
