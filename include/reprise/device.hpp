#pragma once

#include <reprise/detail/durations.hpp>
#include <reprise/types.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

class Stream;

/// What sort of processor a device is.
enum class DeviceKind : u8 { discrete_gpu, integrated_gpu, cpu, software };

/// A device's identity, limits and features.
struct DeviceInfo {
  /// What `Device::open` takes, as in `cuda:0`.
  std::string name;
  /// The product, as in `NVIDIA H100 80GB HBM3`.
  std::string description;
  /// The driver and its version, for people to read.
  std::string driver;
  /// `software` is an interpreter or a driver that imitates a GPU.
  DeviceKind kind = DeviceKind::software;
  /// All that the device has, used or not.
  u64 memory_bytes = 0;
  /// A larger buffer is `too_large`.
  u64 max_buffer_bytes = 0;
  /// The most `Shared` memory that one kernel may declare.
  u32 max_shared_bytes = 0;
  /// The most invocations in one group; at least 256.
  u32 max_group_size = 0;
  /// What `subgroup_size()` gives in a kernel.
  u32 subgroup_size = 0;
  /// Multiprocessors or cores, or an estimate where the driver does not say.
  u32 compute_units = 0;
  /// Whether a group that has started goes on running while later ones wait for it.
  bool groups_make_progress = false;
  /// Whether float arithmetic may treat subnormal numbers as zero.
  bool flushes_subnormals = false;
  /// Whether kernels can compute with `f64`.
  bool has_f64 = false;
  /// Whether matrix tiles of that type run on matrix units. Tiles of any type work on any device.
  bool has_f16_tiles = false;
  bool has_bf16_tiles = false;
  /// How many wide loads an invocation that streams through memory should issue before it uses the first.
  u32 preferred_loads_in_flight = 4;

  /// Whether `kind` is either kind of GPU.
  [[nodiscard]] bool is_gpu() const noexcept {
    return kind == DeviceKind::discrete_gpu || kind == DeviceKind::integrated_gpu;
  }
};

/// The memory behind a `WriteView`.
enum class UploadMemory : u8 { host_cached, write_combined };

/// What checked mode does about an overflow, a division by zero, a shift count out of range, a conversion that does
/// not fit, or a NaN: fail the launch, or send a warning to the stream's sink and go on with the usual result.
enum class OnOverflow : u8 { fail, warn };

/// What `Device::open` takes.
struct DeviceOptions {
  /// The staging ring that reads go through: how many slots it keeps, and their size.
  u32 staging_slots = 3;
  u64 staging_slot_bytes = u64{4} << 20U;
  UploadMemory upload_memory = UploadMemory::host_cached;
  /// Allocating past this is `out_of_memory`. Zero means all that the device has.
  u64 memory_limit_bytes = 0;
  /// Checks every kernel's arithmetic, and its indices even with `Bounds::off`. `REPRISE_CHECKED=1` sets it too.
  bool checked = false;
  OnOverflow on_overflow = OnOverflow::fail;
  /// In checked mode, also reports an operation that makes a NaN from operands that are not.
  bool find_nan = false;
  /// Room for the messages of one launch or replay, up to 1 GiB. A print takes 8 bytes, and 8 more for each number.
  u64 message_buffer_bytes = u64{1} << 20U;
  /// For a server. If empty: `REPRISE_TOKEN`, else the one that this user's server on loopback has left in a file.
  std::string token = {};
  /// For `tls://`, the certificates to trust, in PEM. If empty: `REPRISE_CA_FILE`, else the system's.
  std::string ca_file = {};
  /// A server that cannot be reached or stays silent for this long is `device_lost`. One that is busy is not silent.
  std::chrono::milliseconds server_timeout{10'000};

  friend bool operator==(const DeviceOptions&, const DeviceOptions&) = default;
};

/// What `Device::memory_stats` gives.
struct MemoryStats {
  /// Device memory that buffers and recordings hold.
  u64 live_bytes = 0;
  /// Device memory that the pool keeps for later allocations.
  u64 cached_bytes = 0;
  /// The greatest `live_bytes` so far.
  u64 peak_bytes = 0;
  /// The slots of the staging ring.
  u32 staging_slots = 0;
  /// Slots that a view, a future or a copy in flight holds.
  u32 borrowed_slots = 0;
  u64 staging_bytes = 0;
};

/// What has passed between a remote device and its server since it was opened. All zero for a local device.
struct DeviceStats {
  /// Before encryption, and without heartbeats.
  u64 bytes_sent = 0;
  u64 bytes_received = 0;
  u64 messages_sent = 0;
  u64 messages_received = 0;
  /// Waits for the server, one after another: answers that were under way together count once.
  u64 round_trips = 0;
  /// Of kernels, recordings and bindings that were not sent because the server had them.
  u64 bytes_saved = 0;
};

/// A back end that offers no device on this machine.
struct MissingBackend {
  std::string name;
  std::string reason;
  /// What to install.
  std::string remedy;
};

/// What `Device::list` gives.
struct DeviceList {
  /// Best first: `Device::open()` takes the first.
  std::vector<DeviceInfo> devices;
  std::vector<MissingBackend> missing;
};

/// A handle to a device.
class Device {
 public:
  // A move copies, so no handle is ever empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

  /// Opens `cuda`, `cuda:1`, `vulkan`, `reference` and so on. With no name: `REPRISE_DEVICE`, else the best there is.
  /// Equal options give the same device. Throws `invalid_argument` for a name that means nothing, and `unsupported`,
  /// with what to install, for a back end that this machine lacks.
  ///
  /// `tcp://host:port` or `tls://host:port`, with an optional `/cuda:0`, is a device that `reprise serve` lends. That
  /// throws `device_lost` if the server cannot be reached, and `unauthorized` for a token or certificate that fails.
  static Device open(std::string_view name = {}, const DeviceOptions& options = {});
  /// This machine's devices, and why each other back end has none.
  static DeviceList list();

  /// It never changes.
  [[nodiscard]] const DeviceInfo& info() const noexcept;
  /// Those that it was opened with, and what the environment added.
  [[nodiscard]] const DeviceOptions& options() const noexcept;
  /// This thread's stream.
  [[nodiscard]] Stream stream() const;
  /// A stream of its own, whose commands may run beside those of others.
  [[nodiscard]] Stream new_stream() const;
  /// As they are now.
  [[nodiscard]] MemoryStats memory_stats() const;
  /// All zero for a local device.
  [[nodiscard]] DeviceStats stats() const;
  /// Pending and later reads, and all later commands, get `disposed`. Memory is released once the device is done with
  /// it. It may be called twice, and `open` then gives a fresh device.
  void close() const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct detail::Handles;
  explicit Device(std::shared_ptr<detail::DeviceState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<detail::DeviceState> state_;
};

}  // namespace reprise

#pragma GCC visibility pop
