#include "runtime/device_state.hpp"

#include <fmt/core.h>
#include <reprise/stream.hpp>

#include <thread>

#include "base/allowance.hpp"
#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "runtime/forwarder.hpp"
#include "runtime/stream_state.hpp"
#include "runtime/thread_borrower.hpp"

namespace reprise {
namespace detail {
namespace {

constexpr u32 kMaxStagingSlots = 1024;
constexpr u64 kMaxStagingSlotBytes = mebibytes(1024);

/// Storage that counts against an allowance for as long as it lives.
class ChargedStorage {
 public:
  ChargedStorage(std::shared_ptr<Allowance> allowance, u64 bytes) : allowance_(std::move(allowance)), bytes_(bytes) {
    allowance_->take(bytes_);
  }
  ChargedStorage(const ChargedStorage&) = delete;
  ChargedStorage& operator=(const ChargedStorage&) = delete;
  ~ChargedStorage() { allowance_->give_back(bytes_); }

  std::shared_ptr<Storage> storage;

 private:
  std::shared_ptr<Allowance> allowance_;
  u64 bytes_;
};

// Trivial, so it can still be read by a global's destructor after the thread's other variables have gone.
thread_local bool thread_streams_are_gone = false;

struct ThreadStreams {
  ThreadStreams() = default;
  ThreadStreams(const ThreadStreams&) = delete;
  ThreadStreams& operator=(const ThreadStreams&) = delete;
  ~ThreadStreams() { thread_streams_are_gone = true; }

  std::vector<std::shared_ptr<StreamState>> streams;
};

}  // namespace

DeviceState::DeviceState(std::unique_ptr<Backend> opened, const DeviceOptions& chosen)
    : backend(std::move(opened)),
      options(chosen),
      memory_checker(options.checked ? backend->check_memory() : nullptr),
      forwarder(backend->forwarder()),
      device_pool(*backend, &scheduler, MemoryKind::device, options.memory_limit_bytes),
      host_pool(*backend, &scheduler, MemoryKind::host_cached),
      write_combined_pool(*backend, &scheduler, MemoryKind::host_write_combined),
      staging(host_pool, options.staging_slots, options.staging_slot_bytes),
      kernels(*backend, options),
      scheduler(*backend) {}

DeviceState::~DeviceState() { scheduler.drain(); }

u64 DeviceState::max_buffer_bytes() const {
  return backend->info().max_buffer_bytes / MemoryPool::kAlignment * MemoryPool::kAlignment;
}

std::shared_ptr<Storage> DeviceState::allocate(std::string_view call, u64 size_bytes, QueueIndex queue) {
  const auto make = [&] { return make_storage(device_pool.allocate(call, size_bytes, queue), size_bytes, queue); };
  std::shared_ptr<Allowance> allowance = ScopedAllowance::current();
  if (!allowance) return make();
  const auto charged = std::make_shared<ChargedStorage>(std::move(allowance), size_bytes);
  charged->storage = make();
  return {charged, charged->storage.get()};
}

std::shared_ptr<Storage> DeviceState::make_storage(MemoryPool::Lease block, u64 size_bytes, QueueIndex queue) {
  auto storage = std::make_shared<Storage>(shared_from_this(), std::move(block), size_bytes);
  if (memory_checker == nullptr || size_bytes == 0) return storage;
  // As a write that writes nothing, it falls between the last owner's commands and the new one's.
  scheduler.issue(
      {.queue = queue,
       .work = std::make_shared<Work>("alloc"),
       .accesses = {{storage->contents, {0, size_bytes}, AccessMode::retraction}}},
      [&](Backend&, const FaultSlot&) { memory_checker->forget(queue, storage->lease.address(), size_bytes); });
  return storage;
}

std::shared_ptr<void> DeviceState::attachment(FunctionRef<std::shared_ptr<void>()> make) {
  const std::lock_guard lock(attachment_mutex_);
  if (scheduler.is_closed() || scheduler.is_lost()) return attachment_ ? attachment_ : make();
  if (!attachment_) attachment_ = make();
  return attachment_;
}

void DeviceState::drop_attachment() {
  // Declared before the lock, so that its destructor runs after it.
  std::shared_ptr<void> dropped;
  const std::lock_guard lock(attachment_mutex_);
  dropped.swap(attachment_);
}

void DeviceState::close() {
  const bool was_usable = !scheduler.is_closed() && !scheduler.is_lost();
  scheduler.close();
  if (auto* borrower = dynamic_cast<ThreadBorrower*>(backend.get())) borrower->release_borrowed();
  drop_attachment();
  auto release = [device = shared_from_this()] {
    device->scheduler.drain();
    if (is_exiting()) return;
    if (device->forwarder != nullptr) device->forwarder->disconnect();
    device->staging.close();
    for (MemoryPool* pool : {&device->device_pool, &device->host_pool, &device->write_combined_pool}) {
      pool->stop_caching();
    }
  };
  const bool is_idle = scheduler.poll();
  // After a wait has thrown for good, what a sink refers to may be gone.
  if (was_usable) printing.deliver();
  if (is_idle) {
    release();
  } else {
    std::thread(std::move(release)).detach();
  }
}

Device make_device(std::unique_ptr<Backend> backend, const DeviceOptions& options) {
  if (options.staging_slots == 0 || options.staging_slots > kMaxStagingSlots) {
    throw bad_argument("open", "staging_slots", fmt::format("from 1 to {}", kMaxStagingSlots),
                       std::to_string(options.staging_slots));
  }
  if (options.staging_slot_bytes == 0 || options.staging_slot_bytes > kMaxStagingSlotBytes) {
    throw bad_argument("open", "staging_slot_bytes", fmt::format("from 1 to {}", kMaxStagingSlotBytes),
                       std::to_string(options.staging_slot_bytes));
  }
  if (constexpr u64 kMost = ir::kMaxRecordWords * sizeof(u64);
      options.message_buffer_bytes < sizeof(u64) || options.message_buffer_bytes > kMost) {
    throw bad_argument("open", "message_buffer_bytes", fmt::format("from {} to {}", sizeof(u64), kMost),
                       std::to_string(options.message_buffer_bytes));
  }
  watch_process();
  return Handles::make<Device>(share_while_drivers_live(std::make_unique<DeviceState>(std::move(backend), options)));
}

}  // namespace detail

const DeviceInfo& Device::info() const noexcept { return state_->backend->info(); }

const DeviceOptions& Device::options() const noexcept { return state_->options; }

Stream Device::new_stream() const {
  state_->scheduler.require_usable("new_stream");
  return detail::Handles::make<Stream>(std::make_shared<detail::StreamState>(state_));
}

Stream Device::stream() const {
  state_->scheduler.require_usable("stream");
  if (detail::thread_streams_are_gone) return new_stream();
  thread_local detail::ThreadStreams own;
  for (const auto& stream : own.streams) {
    if (stream->device == state_) return detail::Handles::make<Stream>(stream);
  }
  std::erase_if(own.streams, [](const auto& stream) {
    return stream->device->scheduler.is_closed() || stream->device->scheduler.is_lost();
  });
  return detail::Handles::make<Stream>(own.streams.emplace_back(std::make_shared<detail::StreamState>(state_)));
}

MemoryStats Device::memory_stats() const {
  detail::refuse_if_forked("memory_stats");
  state_->scheduler.poll();
  const detail::MemoryPool::Stats pool = state_->device_pool.stats();
  const detail::StagingRing::Stats ring = state_->staging.stats();
  return {pool.live_bytes, pool.cached_bytes, pool.peak_bytes, ring.slots, ring.borrowed_slots, ring.size_bytes};
}

DeviceStats Device::stats() const {
  detail::refuse_if_forked("stats");
  return state_->forwarder != nullptr ? state_->forwarder->stats() : DeviceStats{};
}

void Device::close() const {
  detail::refuse_if_forked("close");
  state_->close();
}

std::string AnyKernel::source(const Device& device) const {
  detail::DeviceState& target = *detail::Handles::state(device);
  target.scheduler.require_usable("source");
  if (state_->error) throw Error(*state_->error);
  const std::shared_ptr<detail::DeviceKernel> kernel = target.kernels.find(*this);
  return target.forwarder != nullptr ? target.backend->source(state_->ir) : kernel->source();
}

}  // namespace reprise
