#include <fmt/core.h>
#include <reprise/device.hpp>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/output.hpp"

namespace reprise::cli {
namespace {

std::string to_text(const DeviceList& list) {
  constexpr double kGiB = 1U << 30U;
  std::string text;
  for (const DeviceInfo& device : list.devices) {
    std::string kind(name_of(device.kind));
    std::ranges::replace(kind, '_', ' ');
    text +=
        fmt::format("{:<10} {}\n{:<10} {}, {:.1f} GiB{}{}\n", device.name, device.description, "", kind,
                    static_cast<double>(device.memory_bytes) / kGiB, device.driver.empty() ? "" : ", ", device.driver);
  }
  for (const MissingBackend& backend : list.missing) {
    text += fmt::format("{:<10} not available: {}\n{:<10} {}\n", backend.name, backend.reason, "", backend.remedy);
  }
  return text;
}

}  // namespace

void run_devices(const DevicesArguments& arguments) {
  const DeviceList list = Device::list();
  Output output;
  output.write(arguments.json ? to_json(list) : to_text(list));
  output.finish();
}

}  // namespace reprise::cli
