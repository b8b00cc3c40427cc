#include "backends/cuda/driver.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include "base/shared_library.hpp"

namespace reprise::cuda {
namespace {

[[noreturn]] void refuse(std::string reason, std::string remedy = "install NVIDIA's driver, release 550 or later") {
  throw Error(ErrorCode::unsupported, std::move(reason), {}, std::move(remedy));
}

}  // namespace

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

Driver Driver::load(const std::string& library) {
  std::string reason;
  const auto loaded = detail::SharedLibrary::open({&library, 1}, reason);
  if (!loaded) refuse("NVIDIA's driver was not found: " + reason);

  Driver driver;
  const auto get_version = loaded->find<Result (*)(int*)>("cuDriverGetVersion");
  const Result answer = get_version == nullptr ? Result::not_supported : get_version(&driver.version);
  if (answer == Result::stub_library) {
    refuse(library + " is the CUDA toolkit's stub, not a driver",
           "take the toolkit's stubs folder out of LD_LIBRARY_PATH, and install NVIDIA's driver, release 550 or later");
  }
  if (answer != Result::success) refuse(library + " is not NVIDIA's driver");
  const auto resolve = loaded->find<Result (*)(const char*, void**, int, u64, int*)>("cuGetProcAddress_v2");
  if (driver.version < kApiVersion || resolve == nullptr) {
    refuse(fmt::format("the driver is for CUDA {}, and {} or later is needed", version_text(driver.version),
                       version_text(kApiVersion)));
  }

  const auto find = [&](const char* symbol) {
    void* address = nullptr;
    if (resolve(symbol, &address, kApiVersion, 0, nullptr) != Result::success || address == nullptr) {
      refuse(fmt::format("the driver lacks {}", symbol));
    }
    return address;
  };
#define REPRISE_CUDA_RESOLVE(name, symbol, ...) driver.name = reinterpret_cast<decltype(driver.name)>(find(#symbol));
  REPRISE_CUDA_ENTRY_POINTS(REPRISE_CUDA_RESOLVE)
#undef REPRISE_CUDA_RESOLVE

  const Result started = driver.init(0);
  if (started == Result::no_device) {
    refuse("the driver sees no NVIDIA card", "check CUDA_VISIBLE_DEVICES, and that a container was given the card");
  }
  if (started != Result::success) {
    refuse("the driver did not start: " + driver.describe(started),
           "check that nvidia-smi works; an updated driver needs a reboot");
  }
  return driver;
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* words = nullptr;
  if (error_name(result, &name) != Result::success || error_string(result, &words) != Result::success) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", words, name);
}

}  // namespace reprise::cuda
