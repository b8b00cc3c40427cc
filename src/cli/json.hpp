#pragma once

#include <reprise/device.hpp>

#include <span>
#include <string>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

std::string to_json(const DeviceList& list);
std::string to_json(const DeviceInfo& device, std::span<const Figure> figures);

/// As in `discrete_gpu`.
std::string_view name_of(DeviceKind kind);

}  // namespace reprise::cli
