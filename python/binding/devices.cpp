#include "binding/devices.hpp"

#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>

#include <chrono>
#include <filesystem>

#include "base/errors.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

void offer_nvrtc() { nb::module_::import_("reprise._nvrtc").attr("load_from_wheels")(); }

DeviceList list_devices() {
  offer_nvrtc();
  return without_gil(Device::list);
}

void bind_records(nb::module_& module) {
  nb::enum_<DeviceKind>(module, "DeviceKind")
      .value("discrete_gpu", DeviceKind::discrete_gpu)
      .value("integrated_gpu", DeviceKind::integrated_gpu)
      .value("cpu", DeviceKind::cpu)
      .value("software", DeviceKind::software);
  nb::class_<DeviceInfo>(module, "DeviceInfo", "A device's identity, limits and features.")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("description", &DeviceInfo::description)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("kind", &DeviceInfo::kind)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("max_buffer_bytes", &DeviceInfo::max_buffer_bytes)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("flushes_subnormals", &DeviceInfo::flushes_subnormals)
      .def_ro("has_f64", &DeviceInfo::has_f64)
      .def("__repr__", [](const DeviceInfo& info) { return fmt::format("<{}: {}>", info.name, info.description); });
  nb::class_<MissingBackend>(module, "MissingBackend", "A back end that offers no device on this machine.")
      .def_ro("name", &MissingBackend::name)
      .def_ro("reason", &MissingBackend::reason)
      .def_ro("remedy", &MissingBackend::remedy)
      .def("__repr__", [](const MissingBackend& it) { return fmt::format("<{}: {}>", it.name, it.reason); });
  nb::class_<MemoryStats>(module, "MemoryStats")
      .def_ro("live_bytes", &MemoryStats::live_bytes)
      .def_ro("cached_bytes", &MemoryStats::cached_bytes)
      .def_ro("peak_bytes", &MemoryStats::peak_bytes);
  nb::class_<DeviceStats>(module, "DeviceStats", "What has passed between a remote device and its server.")
      .def_ro("bytes_sent", &DeviceStats::bytes_sent)
      .def_ro("bytes_received", &DeviceStats::bytes_received)
      .def_ro("messages_sent", &DeviceStats::messages_sent)
      .def_ro("messages_received", &DeviceStats::messages_received)
      .def_ro("round_trips", &DeviceStats::round_trips)
      .def_ro("bytes_saved", &DeviceStats::bytes_saved);
}

void construct(Device* device, const std::optional<std::string>& name, u64 memory_limit_bytes, bool checked,
               const std::string& token, const std::optional<std::filesystem::path>& ca_file, f64 timeout_seconds) {
  if (!(timeout_seconds > 0 && timeout_seconds < 1e9)) {
    throw detail::bad_argument("open", "server_timeout", "a number of seconds above 0 and under 1e9",
                               fmt::format("{}", timeout_seconds));
  }
  const auto server_timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<f64>(timeout_seconds));
  new (device) Device(open_device(name.value_or(""), {.memory_limit_bytes = memory_limit_bytes,
                                                      .checked = checked,
                                                      .token = token,
                                                      .ca_file = ca_file.value_or(""),
                                                      .server_timeout = server_timeout}));
}

void sync(const Stream& stream) {
  wait_heeding_signals(stream);
  stream.sync();
}

template <class Handle>
void bind_identity(nb::class_<Handle>& handle, std::string (*text)(const Handle&)) {
  handle
      .def("__eq__",
           [](const Handle& a, nb::handle b) { return nb::isinstance<Handle>(b) && a == nb::cast<Handle>(b); })
      .def("__hash__", [text](const Handle& it) { return nb::hash(nb::cast(text(it))); })
      .def("__repr__", text);
}

}  // namespace

Device open_device(const std::string& name, const DeviceOptions& options) {
  offer_nvrtc();
  return without_gil([&] { return Device::open(name, options); });
}

void bind_devices(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  bind_records(module);
  nb::class_<Device> device(module, "Device", "A handle to a device. Equal names and options give the same one.");
  nb::class_<Stream> stream(module, "Stream", "A queue of commands that behave as if run in the order of their calls.");

  device
      .def("__init__", construct, "name"_a = nb::none(), nb::kw_only(), "memory_limit_bytes"_a = 0, "checked"_a = false,
           "token"_a = "", "ca_file"_a = nb::none(),
           "server_timeout"_a = std::chrono::duration<f64>(DeviceOptions().server_timeout).count(),
           "Opens `cuda`, `vulkan:1`, `cpu`, `tcp://host:port` and so on; with no name REPRISE_DEVICE, else the best.")
      .def_prop_ro("name", [](const Device& it) { return it.info().name; })
      .def_prop_ro("info", [](const Device& it) { return it.info(); })
      .def("stream", &Device::stream, "This thread's stream.")
      .def("new_stream", &Device::new_stream)
      .def("memory_stats", &Device::memory_stats, Released())
      .def("stats", &Device::stats, Released())
      .def("close", &Device::close, Released(), "Later calls raise DisposedError, and opening gives a fresh device.");
  bind_identity<Device>(device, [](const Device& it) { return fmt::format("Device('{}')", it.info().name); });

  stream.def_prop_ro("device", &Stream::device)
      .def("flush", &Stream::flush, Released(), "Hands what is pending to the device, without waiting.")
      .def("sync", sync, Released(), "Waits, and raises the first failure that no call has raised yet.");
  bind_identity<Stream>(stream,
                        [](const Stream& it) { return fmt::format("<Stream of {}>", it.device().info().name); });

  module.def("devices", [] { return list_devices().devices; }, "The devices of this machine, the best first.");
  module.def("missing_backends", [] { return list_devices().missing; }, "The back ends that have no device, and why.");
}

}  // namespace reprise::python
