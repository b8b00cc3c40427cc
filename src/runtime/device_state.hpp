#pragma once

#include <reprise/device.hpp>

#include "runtime/builtin_kernels.hpp"
#include "runtime/kernel_cache.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/memory_checker.hpp"
#include "runtime/messages/printing.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/transfers/completions.hpp"
#include "runtime/transfers/host_copier.hpp"
#include "runtime/transfers/staging_ring.hpp"

namespace reprise::detail {

/// What lies behind a `Device`. Nothing that it owns refers back to it, so it goes with its last handle.
class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  DeviceState(std::unique_ptr<Backend> opened, const DeviceOptions& chosen);
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  ~DeviceState();

  [[nodiscard]] u64 max_buffer_bytes() const;
  /// `size_bytes` is at most `max_buffer_bytes()`.
  std::shared_ptr<Storage> allocate(std::string_view call, u64 size_bytes, QueueIndex queue);
  /// Unwritten memory in `block`, which may have had other owners.
  std::shared_ptr<Storage> make_storage(MemoryPool::Lease block, u64 size_bytes, QueueIndex queue);
  QueueIndex next_queue() { return streams_made_++ % kQueueCount; }
  void close();
  /// See `pending_work.hpp`. It may refer back to the device, so whoever closes or forgets the device drops it.
  std::shared_ptr<void> attachment(FunctionRef<std::shared_ptr<void>()> make);
  void drop_attachment();

  // Each may hold memory or programs of those above it.
  const std::unique_ptr<Backend> backend;
  const DeviceOptions options;
  /// Null outside checked mode, and on most back ends.
  MemoryChecker* const memory_checker;
  /// Null for a local device.
  Forwarder* const forwarder;
  MemoryPool device_pool;
  MemoryPool host_pool;
  MemoryPool write_combined_pool;
  StagingRing staging;
  KernelCache kernels;
  BuiltinKernels builtins;
  HostCopier host_copier;
  Completions completions;
  Printing printing;
  Scheduler scheduler;

 private:
  std::atomic<u32> streams_made_{0};
  std::mutex attachment_mutex_;
  std::shared_ptr<void> attachment_;
};

/// Throws `invalid_argument` for options out of range.
Device make_device(std::unique_ptr<Backend> backend, const DeviceOptions& options);

}  // namespace reprise::detail
