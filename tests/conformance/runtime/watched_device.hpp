#pragma once

#include <reprise/device.hpp>

#include <atomic>
#include <memory>
#include <string>

#include "runtime/recording/optimising.hpp"

namespace reprise::detail {
struct Plan;
}

namespace reprise::test {

/// A device of its own on a real back end, behind a wrapper that counts its calls and fails them on request.
struct WatchedDevice {
  struct Controls {
    // While one of these is set, each such call fails.
    std::atomic<bool> fails_allocations{false};
    std::atomic<bool> fails_compiles{false};
    std::atomic<bool> fails_commands{false};
    std::atomic<bool> is_lost{false};
    /// No point that was not reached before is reported as reached.
    std::atomic<bool> is_stalled{false};

    std::atomic<u64> injected_failures{0};
    std::atomic<u64> compiles{0};
    std::atomic<u64> launches{0};
    std::atomic<u64> replays{0};
    std::atomic<u64> waits{0};
    std::atomic<u64> device_bytes{0};
    std::atomic<u64> host_bytes{0};
    /// Of the recording made last.
    std::shared_ptr<const detail::Plan> plan;
  };

  /// `name` is a back end, with an optional `:N`, or a server.
  explicit WatchedDevice(const std::string& name, const DeviceOptions& options = {});
  WatchedDevice(const WatchedDevice&) = delete;
  WatchedDevice& operator=(const WatchedDevice&) = delete;
  ~WatchedDevice() { controls->is_stalled = false; }

  Controls* operator->() const { return controls.get(); }

  std::shared_ptr<Controls> controls;
  Device device;
  /// Compiling in the background would make the counts depend on timing.
  detail::ScopedOptimising optimising{detail::Optimising::never};
};

}  // namespace reprise::test
