// Finds and opens devices by name.

#include <fmt/core.h>
#include <reprise/device.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/process.hpp"
#include "devices/backend_list.hpp"
#include "devices/unshared_device.hpp"
#include "remote/client/open.hpp"
#include "runtime/device_state.hpp"
#include "runtime/profiling/traced_backend.hpp"

namespace reprise {
namespace {

using detail::BackendEntry;

// The one software device that is never wrong by design, and so the last resort. A driver that imitates a GPU is used
// only where it is named.
constexpr std::string_view kLastResort = "reference";

struct Choice {
  const BackendEntry* backend = nullptr;
  u32 index = 0;

  friend bool operator==(const Choice&, const Choice&) = default;
};

class Registry {
 public:
  /// Never destroyed, so open devices outlast every global that holds a handle, and exit waits for none of them.
  static Registry& instance() {
    static auto* const registry = std::make_unique<Registry>().release();
    return *registry;
  }

  Device open(std::string_view name, const char* argument, const DeviceOptions& options) {
    if (detail::remote::names_a_server(name)) return open_remote(name, options);
    const std::lock_guard lock(mutex_);
    const Choice choice = name.empty() ? best() : named(name, argument);
    if (const Opened* entry = find(options, [&](const Opened& each) { return each.choice == choice; })) {
      return entry->device;
    }
    return opened_.emplace_back(Opened{choice, make_local(choice, options)}).device;
  }

  Device open_unshared(std::string_view name, const DeviceOptions& options) {
    const std::lock_guard lock(mutex_);
    return make_local(name.empty() ? best() : named(name, "name"), options);
  }

  DeviceList list() {
    const std::lock_guard lock(mutex_);
    DeviceList list;
    for (const BackendEntry& backend : detail::backend_list()) {
      const detail::Discovery& found = discover(backend);
      list.devices.insert(list.devices.end(), found.devices.begin(), found.devices.end());
      if (found.devices.empty()) list.missing.push_back({std::string(backend.name), found.reason, found.remedy});
    }
    std::ranges::stable_sort(list.devices, {}, rank);
    return list;
  }

 private:
  struct Opened {
    Choice choice;
    Device device;
    /// For a remote device, what it was opened as.
    std::vector<std::string> names = {};
  };

  static std::pair<DeviceKind, bool> rank(const DeviceInfo& info) { return {info.kind, info.name != kLastResort}; }

  // A server may have gone while nothing was waiting for it.
  static bool is_usable(detail::DeviceState& device) {
    try {
      if (device.forwarder != nullptr) device.backend->reached(0);
    } catch (const Error& error) {
      device.scheduler.notice(error);
    }
    return !device.scheduler.is_closed() && !device.scheduler.is_lost();
  }

  Opened* find(const DeviceOptions& options, detail::FunctionRef<bool(const Opened&)> matches) {
    std::erase_if(opened_, [](const Opened& entry) {
      detail::DeviceState& device = *detail::Handles::state(entry.device);
      if (is_usable(device)) return false;
      device.drop_attachment();
      return true;
    });
    const auto found = std::ranges::find_if(
        opened_, [&](const Opened& entry) { return entry.device.options() == options && matches(entry); });
    return found != opened_.end() ? &*found : nullptr;
  }

  /// Null unless a trace is asked for.
  std::shared_ptr<detail::TraceFile> trace_file() {
    const std::string path = detail::environment_variable("REPRISE_TRACE");
    if (path.empty()) return nullptr;
    std::shared_ptr<detail::TraceFile>& file = traces_[path];
    if (!file) file = detail::TraceFile::create(path);
    return file;
  }

  static Device make(std::unique_ptr<detail::Backend> backend, const std::shared_ptr<detail::TraceFile>& trace,
                     const DeviceOptions& options) {
    return detail::make_device(trace ? detail::traced(std::move(backend), trace) : std::move(backend), options);
  }

  Device make_local(const Choice& choice, const DeviceOptions& options) {
    const std::shared_ptr<detail::TraceFile> trace = trace_file();
    return make(choice.backend->open(choice.index), trace, options);
  }

  Device open_remote(std::string_view name, const DeviceOptions& options) {
    const auto find_named = [&](std::string_view wanted) {
      return find(options, [&](const Opened& entry) { return std::ranges::count(entry.names, wanted) != 0; });
    };
    std::unique_lock lock(mutex_);
    if (const Opened* entry = find_named(name)) return entry->device;
    const std::shared_ptr<detail::TraceFile> trace = trace_file();
    // A server that is slow to answer must not keep other threads from their devices.
    lock.unlock();
    const Device device = make(detail::remote::open(name, options), trace, options);
    lock.lock();
    Opened* entry = find_named(device.info().name);
    if (entry == nullptr) entry = &opened_.emplace_back(Opened{{}, device, {device.info().name}});
    entry->names.emplace_back(name);
    return entry->device;
  }

  const detail::Discovery& discover(const BackendEntry& backend) {
    auto found = discoveries_.find(&backend);
    if (found == discoveries_.end()) {
      found = discoveries_.emplace(&backend, backend.discover()).first;
      detail::watch_process();
    }
    return found->second;
  }

  Choice best() {
    Choice choice;
    const DeviceInfo* chosen = nullptr;
    for (const BackendEntry& backend : detail::backend_list()) {
      // Nothing outranks it, and asking another driver would only slow the start.
      if (chosen != nullptr && chosen->kind == DeviceKind::discrete_gpu) break;
      const std::vector<DeviceInfo>& devices = discover(backend).devices;
      for (u32 index = 0; index < devices.size(); ++index) {
        if (chosen != nullptr && rank(devices[index]) >= rank(*chosen)) continue;
        chosen = &devices[index];
        choice = {&backend, index};
      }
    }
    return choice;
  }

  Choice named(std::string_view name, const char* argument) {
    const std::size_t colon = name.find(':');
    const auto backends = detail::backend_list();
    const auto backend = std::ranges::find(backends, name.substr(0, colon), &BackendEntry::name);
    const std::string_view digits = colon == std::string_view::npos ? "0" : name.substr(colon + 1);
    u32 index = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), index);
    if (backend == backends.end() || parsed.ec != std::errc() || parsed.ptr != digits.data() + digits.size()) {
      std::string known;
      for (const BackendEntry& entry : backends) known += fmt::format("{}{}", known.empty() ? "" : ", ", entry.name);
      throw detail::bad_argument("open", argument, "one of " + known + ", with an optional :N, or tcp://HOST:PORT",
                                 fmt::format("\"{}\"", name));
    }
    const detail::Discovery& found = discover(*backend);
    if (found.devices.empty()) {
      throw Error(ErrorCode::unsupported, fmt::format("open: there is no {} device: {}\n  to get one: {}",
                                                      backend->name, found.reason, found.remedy));
    }
    if (index >= found.devices.size()) {
      throw detail::bad_argument(
          "open", argument, fmt::format("at most {}:{}", backend->name, found.devices.size() - 1), std::string(name));
    }
    return {&*backend, index};
  }

  std::mutex mutex_;
  std::map<const BackendEntry*, detail::Discovery> discoveries_;
  std::vector<Opened> opened_;
  std::map<std::string, std::shared_ptr<detail::TraceFile>> traces_;
};

DeviceOptions with_environment(DeviceOptions options) {
  if (detail::environment_switch("open", "REPRISE_CHECKED", false)) options.checked = true;
  return options;
}

}  // namespace

Device Device::open(std::string_view name, const DeviceOptions& options) {
  detail::refuse_if_forked("open");
  const char* preferred = name.empty() ? std::getenv("REPRISE_DEVICE") : nullptr;
  return preferred != nullptr ? Registry::instance().open(preferred, "REPRISE_DEVICE", with_environment(options))
                              : Registry::instance().open(name, "name", with_environment(options));
}

Device detail::open_unshared_device(std::string_view name, const DeviceOptions& options) {
  refuse_if_forked("open");
  return Registry::instance().open_unshared(name, options);
}

DeviceList Device::list() {
  detail::refuse_if_forked("list");
  return Registry::instance().list();
}

}  // namespace reprise
