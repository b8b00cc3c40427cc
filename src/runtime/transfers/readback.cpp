// A stream's reads.

#include <reprise/stream.hpp>

#include <deque>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "runtime/stream_state.hpp"

namespace reprise {
namespace detail {

/// A copy into a staging slot, from when it is queued until its bytes have been looked at.
class PendingRead {
 public:
  /// Without `copies`, it only finds out whether the bytes were computed. With a `type`, `range` is whole
  /// elements, and a `MemoryChecker` looks for one that was skipped.
  PendingRead(StreamState& stream, const char* call, const Storage& source, ByteRange range,
              std::optional<ElementType> type, bool copies = true)
      : device_(stream.device), call_(call), size_bytes_(copies ? range.size() : 0) {
    if (size_bytes_ > 0) slot_ = device_->staging.borrow(call, size_bytes_);
    moment_ = stream.issue({.work = std::make_shared<Work>(call),
                            .accesses = {{source.contents, range, AccessMode::host_read}},
                            .verdict = verdict_,
                            .held = slot_},
                           [&](Backend& backend, const FaultSlot&) {
                             if (device_->memory_checker != nullptr && type && !range.empty()) {
                               device_->memory_checker->find_unwritten(
                                   stream.queue, source.lease.address() + range.begin, *type,
                                   range.size() / type->size_bytes, verdict_->skipped_element);
                             }
                             if (!slot_) return;
                             backend.copy(stream.queue, source.lease.place(range.begin), slot_->place(), size_bytes_);
                           });
  }

  [[nodiscard]] std::span<const std::byte> get() const {
    device_->scheduler.wait(call_, moment_);
    device_->printing.deliver();
    if (const FailurePtr& failure = verdict_->failure) {
      device_->scheduler.note_thrown(*failure);
      throw failure->report(std::string(call_) + ": these bytes were never computed");
    }
    if (const std::optional<u64> skipped = verdict_->skipped_element) {
      throw Error(ErrorCode::not_computed, std::string(call_) + ": nothing has written element " +
                                               std::to_string(*skipped) + " of those that were to be read");
    }
    return {slot_ ? slot_->host() : nullptr, size_bytes_};
  }

  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const {
    refuse_if_forked("wait_for");
    try {
      if (!device_->scheduler.wait(call_, moment_, timeout)) return false;
      device_->printing.deliver();
      return true;
    } catch (const Error&) {
      // The device is closed or lost, which `get` says without waiting.
      return true;
    }
  }

  void on_complete(std::function<void()> callback) const {
    refuse_if_forked("on_complete");
    device_->completions.add(device_, moment_, std::move(callback));
  }

 private:
  std::shared_ptr<DeviceState> device_;
  const char* call_;
  u64 size_bytes_;
  StagingRing::Slot slot_;
  std::shared_ptr<Verdict> verdict_ = std::make_shared<Verdict>();
  Moment moment_;
};

namespace {

void check_readable(const StreamState& stream, const char* call, const AnyBuffer& buffer) {
  stream.require_not_recording(call);
  check_buffer({call, *stream.device}, "buffer", buffer, false);
}

// The device fills the next slots while the host empties this one.
void read_range(StreamState& stream, const char* call, const AnyBuffer& buffer, std::byte* to) {
  const Storage& source = storage_of(buffer);
  const ByteRange range = range_of(buffer);
  DeviceState& device = *stream.device;
  const u64 chunk_bytes = device.staging.slot_bytes();
  std::deque<PendingRead> in_flight;
  // The verdict on the whole range comes first, so that a read that fails leaves the caller's memory alone.
  const bool is_chunked = range.size() > chunk_bytes;
  if (is_chunked) in_flight.emplace_back(stream, call, source, range, buffer.type(), false);
  for (u64 next = range.begin; next < range.end || !in_flight.empty(); in_flight.pop_front()) {
    for (; next < range.end && in_flight.size() < device.options.staging_slots; next += chunk_bytes) {
      in_flight.emplace_back(stream, call, source, ByteRange{next, std::min(next + chunk_bytes, range.end)},
                             is_chunked ? std::nullopt : std::optional(buffer.type()));
      if (is_chunked) device.scheduler.flush(stream.queue);
    }
    const std::span<const std::byte> bytes = in_flight.front().get();
    if (!bytes.empty()) device.host_copier.copy(to, bytes.data(), bytes.size());
    to += bytes.size();
  }
}

const PendingRead& live(const std::shared_ptr<PendingRead>& read, const char* call) {
  if (!read) throw Error(ErrorCode::invalid_state, std::string(call) + ": this view or future was moved from");
  return *read;
}

}  // namespace

std::span<const std::byte> Readback::get() const { return live(read_, "get").get(); }
bool Readback::wait_for(std::chrono::nanoseconds timeout) const { return live(read_, "wait_for").wait_for(timeout); }
void Readback::on_complete(std::function<void()> callback) const {
  live(read_, "on_complete").on_complete(std::move(callback));
}

}  // namespace detail

std::size_t Stream::readable_size(const AnyBuffer& buffer) const {
  detail::check_readable(*state_, "read", buffer);
  return buffer.size();
}

void Stream::read_bytes(const AnyBuffer& buffer, std::span<std::byte> bytes) const {
  detail::check_readable(*state_, "read", buffer);
  detail::check_host_size("read", buffer, bytes.size());
  detail::read_range(*state_, "read", buffer, bytes.data());
}

void Stream::read_element(const AnyBuffer& buffer, std::size_t index, void* value) const {
  detail::check_readable(*state_, "read_value", buffer);
  if (index >= buffer.size()) {
    throw detail::bad_argument("read_value", "index", "less than " + std::to_string(buffer.size()),
                               std::to_string(index));
  }
  const u64 begin = detail::range_of(buffer).begin + index * buffer.type().size_bytes;
  const detail::PendingRead read(*state_, "read_value", detail::storage_of(buffer),
                                 {begin, begin + buffer.type().size_bytes}, buffer.type());
  std::ranges::copy(read.get(), static_cast<std::byte*>(value));
}

detail::Readback Stream::begin_read(const AnyBuffer& buffer, const char* call) const {
  detail::check_readable(*state_, call, buffer);
  auto read = std::make_shared<detail::PendingRead>(*state_, call, detail::storage_of(buffer), detail::range_of(buffer),
                                                    buffer.type());
  state_->device->scheduler.flush(state_->queue);
  return detail::Readback(std::move(read));
}

}  // namespace reprise
