#pragma once

#include <reprise/device.hpp>

#include <string_view>

namespace reprise::detail {

/// A local device that `Device::open` gives to nobody else, and that goes with its last handle. With no name, the best
/// there is. The environment adds nothing to `options`.
Device open_unshared_device(std::string_view name, const DeviceOptions& options);

}  // namespace reprise::detail
