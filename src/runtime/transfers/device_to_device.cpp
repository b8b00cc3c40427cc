// `stream.copy` between two devices.

#include "runtime/transfers/device_to_device.hpp"

#include <fmt/core.h>

#include <deque>

#include "base/errors.hpp"
#include "runtime/interop/sharing.hpp"
#include "runtime/pending_work.hpp"
#include "runtime/transfers/upload.hpp"

namespace reprise::detail {
namespace {

constexpr const char* kCall = "copy";

/// A buffer, and the stream that works on it.
struct Side {
  StreamState& stream;
  const AnyBuffer& buffer;

  [[nodiscard]] DeviceState& device() const { return *stream.device; }
  [[nodiscard]] NativeStreams* native() const {
    Interop* interop = device().backend->interop();
    return interop != nullptr ? interop->streams() : nullptr;
  }
};

Error never_computed(const Side& source, const Failure& failure) {
  return failure.report(fmt::format("copy: its input on {} was never computed", source.device().backend->info().name));
}

void copy_peer_to_peer(const Side& source, const Side& target) {
  const auto hold_source = [&](FunctionRef<void()> enqueue) {
    source.stream.issue({.work = std::make_shared<Work>(kCall),
                         .accesses = {{storage_of(source.buffer).contents, range_of(source.buffer)}}},
                        [&](Backend&, const FaultSlot&) { enqueue(); });
  };
  std::optional<CudaStream> reader;
  hold_source([&] { reader = source.native()->lend(source.stream.queue); });
  target.stream.issue({.work = std::make_shared<Work>(kCall), .accesses = whole_output(target.device(), target.buffer)},
                      [&](Backend&, const FaultSlot&) {
                        if (!reader) throw Error(ErrorCode::not_computed, "copy: another thread marked its input");
                        target.native()->copy_from(target.stream.queue, *source.native(), address_of(source.buffer),
                                                   address_of(target.buffer), range_of(target.buffer).size());
                        target.native()->lead(target.stream.queue, *reader);
                      });
  // What writes or reuses the source's bytes follows this command, and so the copy.
  hold_source([&] { source.native()->lend(source.stream.queue); });
}

// The source fills its next slots while the host hands this one to the target, which is still copying the last.
void copy_through_host(const Side& source, const Side& target) {
  struct Chunk {
    ByteRange range;
    StagingRing::Slot slot;
    std::shared_ptr<Verdict> verdict = std::make_shared<Verdict>();
    Moment moment = {};
  };
  DeviceState& device = source.device();
  const Storage& storage = storage_of(source.buffer);
  const ByteRange whole = range_of(source.buffer);
  std::deque<Chunk> in_flight;
  for (u64 next = whole.begin; next < whole.end || !in_flight.empty(); in_flight.pop_front()) {
    while (next < whole.end && in_flight.size() < device.options.staging_slots) {
      const ByteRange range{next, std::min(next + device.staging.slot_bytes(), whole.end)};
      Chunk& chunk = in_flight.emplace_back(Chunk{range, device.staging.borrow(kCall, range.size())});
      chunk.moment = source.stream.issue({.work = std::make_shared<Work>(kCall),
                                          .accesses = {{storage.contents, range}},
                                          .verdict = chunk.verdict,
                                          .held = chunk.slot},
                                         [&](Backend& backend, const FaultSlot&) {
                                           backend.copy(source.stream.queue, storage.lease.place(range.begin),
                                                        chunk.slot->place(), range.size());
                                         });
      device.scheduler.flush(source.stream.queue);
      next = range.end;
    }
    const Chunk& chunk = in_flight.front();
    device.scheduler.wait(kCall, chunk.moment);
    if (chunk.verdict->failure) throw never_computed(source, *chunk.verdict->failure);
    const u64 begin = range_of(target.buffer).begin + (chunk.range.begin - whole.begin);
    write_chunks(target.stream, kCall, storage_of(target.buffer), {begin, begin + chunk.range.size()},
                 chunk.slot->host());
    target.device().scheduler.flush(target.stream.queue);
  }
}

void copy_or_mark(StreamState& caller, const Side& source, const Side& target) {
  source.device().scheduler.require_usable(kCall);
  target.device().scheduler.require_usable(kCall);
  check_buffer({kCall, source.device()}, "from", source.buffer, false);
  check_buffer({kCall, target.device()}, "to", target.buffer, true);
  check_alike({kCall, target.device()}, "to", target.buffer, "from", source.buffer);
  if (count_of(source.buffer) == 0) return;

  const Access read{storage_of(source.buffer).contents, range_of(source.buffer), AccessMode::read_only};
  if (const FailurePtr failure = source.device().scheduler.probe(kCall, {&read, 1})) {
    const Error cause = never_computed(source, *failure);
    fail_from_outside(target.stream, kCall, whole_output(target.device(), target.buffer), cause, false);
    if (&caller == &source.stream) caller.issue({.work = std::make_shared<Work>(kCall), .accesses = {read}});
  } else if (source.native() != nullptr && target.native() != nullptr && target.native()->reaches(*source.native())) {
    copy_peer_to_peer(source, target);
  } else {
    copy_through_host(source, target);
  }
}

}  // namespace

bool is_copy_between_devices(const StreamState& stream, const AnyBuffer& from, const AnyBuffer& to) {
  if (!from || !to || (storage_of(from).device == stream.device) == (storage_of(to).device == stream.device)) {
    return false;
  }
  return !stream_recorded_by_this_thread() && stream.capture_status() != CaptureStatus::recording;
}

// Not inside `StreamState::command`, which would take the other device's loss for its own.
void copy_between_devices(StreamState& stream, const AnyBuffer& from, const AnyBuffer& to) {
  const bool has_target = storage_of(to).device == stream.device;
  // The other device's own streams may be recording, and are not to hear of this command's failure.
  const auto other = std::make_shared<StreamState>(storage_of(has_target ? from : to).device);
  const Side source{has_target ? *other : stream, from};
  const Side target{has_target ? stream : *other, to};
  try {
    stream.require_not_recording(kCall);
    copy_or_mark(stream, source, target);
  } catch (...) {
    const Error error = current_error(kCall);
    fail_from_outside(target.stream, kCall, whole_output(target.device(), to), error, true);
    throw;
  }
}

}  // namespace reprise::detail
