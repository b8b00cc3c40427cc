// Other code's work, as commands of a stream. Each is two: one that only orders and so always runs, and one that
// carries the marks.

#include <fmt/core.h>
#include <reprise/detail/pending_faults.hpp>
#include <reprise/interop.hpp>

#include "base/errors.hpp"
#include "runtime/interop/sharing.hpp"
#include "runtime/recording/recorder.hpp"

namespace reprise {
namespace detail {
namespace {

std::vector<Access> outputs_of(const DeviceState& device, const ForeignWork& work) {
  std::vector<Access> outputs;
  for (const AnyBuffer& buffer : work.writes) {
    for (Access& output : whole_output(device, buffer)) outputs.push_back(std::move(output));
  }
  return outputs;
}

Access input_of(const AnyBuffer& buffer) {
  return {storage_of(buffer).contents, range_of(buffer), AccessMode::read_only};
}

/// Throws, as a refused command does, unless `work` can run now.
Interop& check_work(StreamState& stream, std::string_view call, const ForeignWork& work, bool needs_streams) {
  Interop* interop = nullptr;
  stream.command(
      call,
      [&](const CallSite& site, const Recorder* recorder) {
        if (recorder != nullptr) {
          throw Error(ErrorCode::invalid_state, fmt::format("{}: other code's work cannot be recorded", call));
        }
        for (const AnyBuffer& buffer : work.reads) check_buffer(site, "each of `reads`", buffer, false);
        for (const AnyBuffer& buffer : work.writes) check_buffer(site, "each of `writes`", buffer, true);
        interop = &interop_of(*stream.device, call);
        if (needs_streams && interop->streams() == nullptr) {
          throw Error(ErrorCode::unsupported,
                      fmt::format("{}: {} has no CUDA streams", call, stream.device->backend->info().name));
        }
      },
      [&] { return outputs_of(*stream.device, work); });
  return *interop;
}

/// Calls `enqueue` at a place in the queue that follows all commands on the buffers of `work`, and that later ones
/// follow. Order goes by allocation, so accesses of no bytes give it, and neither meet a mark nor clear one.
void order(StreamState& stream, const ForeignWork& work, FunctionRef<void()> enqueue) {
  std::vector<Access> accesses;
  accesses.reserve(work.reads.size() + work.writes.size());
  for (const AnyBuffer& buffer : work.reads) accesses.push_back({storage_of(buffer).contents, {}, AccessMode::read});
  for (const AnyBuffer& buffer : work.writes) accesses.push_back({storage_of(buffer).contents, {}, AccessMode::write});
  std::optional<Error> refusal;
  stream.issue({.work = std::make_shared<Work>(work.name), .accesses = std::move(accesses)},
               [&](Backend&, const FaultSlot&) {
                 try {
                   enqueue();
                 } catch (const Error& error) {
                   refusal = error;
                 }
               });
  if (!refusal) return;
  stream.fail(work.name, outputs_of(*stream.device, work), *refusal, true);
  throw Error(*refusal);
}

void pass_marks(StreamState& stream, Interop& interop, const ForeignWork& work) {
  if (work.writes.empty()) return;
  std::vector<Access> accesses;
  accesses.reserve(work.reads.size() + work.writes.size());
  for (const AnyBuffer& buffer : work.reads) accesses.push_back(input_of(buffer));
  for (Access& output : outputs_of(*stream.device, work)) accesses.push_back(std::move(output));
  stream.issue({.work = std::make_shared<Work>(work.name), .accesses = std::move(accesses)},
               [&](Backend&, const FaultSlot&) {
                 for (const AnyBuffer& out : work.writes)
                   interop.note_written(stream.queue, address_of(out), range_of(out).size());
               });
}

/// Whether no input is known to be bad. On the host that is the final verdict, and the buffers are free to use.
bool prepare(StreamState& stream, const ForeignWork& work, bool is_on_host) {
  DeviceState& device = *stream.device;
  for (const AnyBuffer& buffer : work.reads) {
    const Access read = input_of(buffer);
    if (is_on_host ? device.scheduler.probe(work.name, {&read, 1}) : known_failure(device, work.name, read)) {
      return false;
    }
  }
  if (is_on_host) {
    for (const AnyBuffer& buffer : work.writes) wait_for_uses(device, work.name, buffer);
  }
  return true;
}

}  // namespace

bool may_yet_fault(const Stream& stream) {
  const StreamState& state = *Handles::state(stream);
  state.require_not_recording("may_yet_fault");
  return state.device->scheduler.may_yet_fault();
}

}  // namespace detail

void order_before(const Stream& stream, CudaStream foreign, const ForeignWork& work) {
  detail::StreamState& state = *detail::Handles::state(stream);
  detail::NativeStreams& streams = *detail::check_work(state, "order_before", work, true).streams();
  detail::order(state, work, [&] { streams.lead(state.queue, foreign); });
}

void order_after(const Stream& stream, CudaStream foreign, const ForeignWork& work) {
  detail::StreamState& state = *detail::Handles::state(stream);
  detail::Interop& interop = detail::check_work(state, "order_after", work, true);
  detail::order(state, work, [&] { interop.streams()->follow(state.queue, foreign); });
  detail::pass_marks(state, interop, work);
}

void run_foreign(const Stream& stream, const ForeignWork& work, detail::FunctionRef<void(const ForeignCall&)> body) {
  using namespace detail;
  StreamState& state = *Handles::state(stream);
  Interop& interop = check_work(state, "run_foreign", work, false);
  NativeStreams* const streams = interop.streams();
  if (!prepare(state, work, streams == nullptr)) return pass_marks(state, interop, work);

  ForeignCall call;
  for (const AnyBuffer& buffer : work.reads) call.reads.push_back(reinterpret_cast<const void*>(address_of(buffer)));
  for (const AnyBuffer& buffer : work.writes) call.writes.push_back(reinterpret_cast<void*>(address_of(buffer)));
  // The body runs outside the device's lock, so the queue is ordered on both sides of it.
  const auto fence = [&] {
    if (streams != nullptr) order(state, work, [&] { call.stream = streams->lend(state.queue); });
  };
  fence();
  try {
    if (streams == nullptr) {
      body(call);
    } else {
      streams->in_context([&] { body(call); });
    }
  } catch (...) {
    const Error error = current_error(work.name);
    fence();
    fail_from_outside(state, work.name, outputs_of(*state.device, work), error, true);
    throw;
  }
  fence();
  pass_marks(state, interop, work);
}

void mark_failed(const Stream& stream, const AnyBuffer& buffer, const Error& cause, const MarkOptions& options) {
  using namespace detail;
  StreamState& state = *Handles::state(stream);
  const auto outputs = [&] { return whole_output(*state.device, buffer); };
  state.command(
      "mark_failed",
      [&](const CallSite& site, const Recorder* recorder) {
        if (recorder != nullptr) throw Error(ErrorCode::invalid_state, "mark_failed: a mark cannot be recorded");
        if (buffer) check_buffer(site, "buffer", buffer, true);
        fail_from_outside(state, site.call, outputs(), cause, options.is_thrown);
      },
      outputs);
}

}  // namespace reprise
