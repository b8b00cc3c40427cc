#pragma once

#include <reprise/device.hpp>

#include <string>

namespace reprise::python {

/// `Device::open`, with the interpreter's NVRTC at hand. It is called with the GIL, and releases it.
Device open_device(const std::string& name, const DeviceOptions& options = {});

}  // namespace reprise::python
