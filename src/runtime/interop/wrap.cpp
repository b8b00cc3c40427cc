// Buffers over other code's memory, and pointers to ours.

#include <fmt/core.h>
#include <reprise/interop.hpp>

#include <cstdint>
#include <limits>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "runtime/interop/sharing.hpp"

namespace reprise {
namespace detail {
namespace {

/// A use of a storage that holds something of other code's until the storage's commands have finished.
class Loan {
 public:
  Loan(std::shared_ptr<Storage> storage, std::shared_ptr<const void> held)
      : storage_(std::move(storage)), held_(std::move(held)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const std::shared_ptr<DeviceState>& device = storage_->device;
    for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
      const Point point = storage_->contents->last_use[queue];
      if (point <= device->scheduler.settled_point(queue)) continue;
      try {
        device->completions.add(device, {queue, point}, [&scheduler = device->scheduler, held = held_] {
          // Closing a device calls this early.
          if (scheduler.is_closed()) scheduler.drain();
        });
      } catch (const std::exception&) {
        device->scheduler.drain();
      }
    }
  }

  static std::shared_ptr<Storage> of(const std::shared_ptr<Storage>& storage, std::shared_ptr<const void> held) {
    return {share_while_drivers_live(std::make_unique<Loan>(storage, std::move(held))), storage.get()};
  }

 private:
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<const void> held_;
};

class ForeignMemory final : public Memory {
 public:
  std::shared_ptr<const void> keep_alive;
};

// The layers above take a storage to be aligned as the pool's are. So it starts early, with bytes that stay unwritten.
std::shared_ptr<Storage> foreign_storage(const std::shared_ptr<DeviceState>& device, ByteRange addresses, bool is_host,
                                         const Points& last_use, std::shared_ptr<const void> keep_alive) {
  const auto memory = std::make_shared<ForeignMemory>();
  memory->address = addresses.begin - addresses.begin % MemoryPool::kAlignment;
  memory->size_bytes = addresses.end - memory->address;
  memory->host = is_host ? reinterpret_cast<std::byte*>(memory->address) : nullptr;
  memory->keep_alive = std::move(keep_alive);
  MemoryPool::Lease lease = MemoryPool::Lease::over(*memory);
  lease.last_use = last_use;
  const auto storage = std::make_shared<Storage>(device, std::move(lease), memory->size_bytes);
  storage->contents->expected.clear({addresses.begin - memory->address, memory->size_bytes});
  storage->contents->settled = storage->contents->expected;
  return Loan::of(storage, memory);
}

void require_computed(DeviceState& device, const AnyBuffer& buffer, bool waits) {
  const Access read{storage_of(buffer).contents, range_of(buffer), AccessMode::host_read};
  const std::string call = "native_handle";
  const FailurePtr failure = waits ? device.scheduler.probe(call, {&read, 1}) : known_failure(device, call, read);
  if (!failure) return;
  device.scheduler.note_thrown(*failure);
  throw failure->report(call + ": these bytes were never computed");
}

}  // namespace
}  // namespace detail

std::optional<NativeDevice> native_device(const Device& device) {
  const detail::Interop* interop = detail::Handles::state(device)->backend->interop();
  return interop != nullptr ? std::optional(interop->native_device()) : std::nullopt;
}

AnyBuffer wrap(const Device& device, ElementType type, void* pointer, std::size_t count,
               std::shared_ptr<const void> keep_alive) {
  using namespace detail;
  const std::shared_ptr<DeviceState>& state = Handles::state(device);
  state->scheduler.require_usable("wrap");
  Interop& interop = interop_of(*state, "wrap");
  check_allocation({"wrap", *state}, type, count);
  if (count == 0) return make_buffer(state->allocate("wrap", 0, 0), type, 0);

  const auto begin = reinterpret_cast<std::uintptr_t>(pointer);
  const u64 size_bytes = u64{count} * type.size_bytes;
  if (begin < MemoryPool::kAlignment || begin > std::numeric_limits<u64>::max() - size_bytes) {
    throw bad_argument("wrap", "pointer", fmt::format("the address of {} bytes", size_bytes),
                       fmt::format("{:#x}", begin));
  }
  if (begin % type.alignment_bytes != 0) {
    throw bad_argument("wrap", "pointer", fmt::format("a multiple of {} for {}", type.alignment_bytes, to_string(type)),
                       fmt::format("{:#x}", begin));
  }
  const ByteRange addresses{begin, begin + size_bytes};
  const bool is_host = interop.examine(begin, size_bytes);
  std::shared_ptr<Storage> storage =
      interop.shared_ranges.find_or_add(state->scheduler, addresses, [&](const Points& last_use) {
        return foreign_storage(state, addresses, is_host, last_use, std::exchange(keep_alive, nullptr));
      });
  if (keep_alive) storage = Loan::of(storage, std::move(keep_alive));
  AnyBuffer buffer = make_buffer(storage, type, count);
  Handles::offset_bytes(buffer) = Scalar<u64>(u64{begin - storage->lease.address()});
  return buffer;
}

AnyBuffer wrap(const Device& device, ElementType type, const void* pointer, std::size_t count,
               std::shared_ptr<const void> keep_alive) {
  AnyBuffer buffer = wrap(device, type, const_cast<void*>(pointer), count, std::move(keep_alive));
  detail::Handles::read_only(buffer) = true;
  return buffer;
}

void* native_handle(const Stream& stream, const AnyBuffer& buffer, const ExportOptions& options) {
  using namespace detail;
  constexpr std::string_view kCall = "native_handle";
  const StreamState& state = *Handles::state(stream);
  DeviceState& device = *state.device;
  state.require_not_recording(kCall);
  check_buffer({kCall, device}, "buffer", buffer, options.is_output);
  Interop& interop = interop_of(device, kCall);
  if (options.wait && !buffer.is_read_only()) wait_for_uses(device, kCall, buffer);
  if (!options.is_output) require_computed(device, buffer, options.wait);
  interop.shared_ranges.add(device.scheduler, Handles::storage(buffer));
  return reinterpret_cast<void*>(address_of(buffer));
}

}  // namespace reprise
