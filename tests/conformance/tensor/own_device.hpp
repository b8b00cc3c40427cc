#pragma once

#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {

/// A watched device that is closed at the end, since its cache of recordings keeps it alive until then.
struct OwnDevice : WatchedDevice {
  using WatchedDevice::WatchedDevice;
  ~OwnDevice() { device.close(); }
};

}  // namespace reprise::test
