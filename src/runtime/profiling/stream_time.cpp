// A stream's stopwatch.

#include <reprise/stream.hpp>

#include <cstring>

#include "runtime/stream_state.hpp"

namespace reprise {

std::chrono::nanoseconds Stream::time_any(detail::FunctionRef<void(Stream&)> body) const {
  detail::StreamState& state = *state_;
  detail::DeviceState& device = *state.device;
  state.require_not_recording("time");

  std::array<u64, 2> stamps{};
  const auto memory =
      std::make_shared<detail::MemoryPool::Lease>(device.host_pool.allocate("time", sizeof(stamps), state.queue));
  const auto work = std::make_shared<detail::Work>("time");
  const auto stamp = [&](u64 index) {
    return state.issue({.work = work, .held = memory}, [&](detail::Backend& backend, const detail::FaultSlot&) {
      backend.stamp(state.queue, memory->place(index * sizeof(u64)));
    });
  };

  const std::shared_ptr<detail::FailureWatch> watch = state.watch_failures();
  stamp(0);
  Stream same = *this;
  body(same);
  // The body may have opened a capture window, whose commands have not run.
  state.require_not_recording("time");
  device.scheduler.wait("time", stamp(1));
  device.printing.deliver();
  if (const detail::FailurePtr failure = device.scheduler.first_failure(*watch)) {
    device.scheduler.note_thrown(*failure);
    throw failure->report("time: a command that was to be timed failed");
  }
  std::memcpy(stamps.data(), memory->host(), sizeof(stamps));
  return device.backend->time_between(stamps[0], stamps[1]);
}

}  // namespace reprise
