#include "runtime/profiling/device_timeline.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <cstring>

namespace reprise::detail {
namespace {

constexpr u64 kPageBytes = u64{64} << 10U;
// Well within the time that the shortest clock, of 36 bits, takes to wrap.
constexpr std::chrono::seconds kLongestConversion{10};

Place second_of(Place first) { return {first.memory, first.offset_bytes + sizeof(u64)}; }

u64 read_stamp(Place place) {
  u64 stamp = 0;
  std::memcpy(&stamp, place.memory->host + place.offset_bytes, sizeof(stamp));
  return stamp;
}

}  // namespace

DeviceTimeline::DeviceTimeline(Backend& backend, TraceFile& file) : backend_(backend), file_(file) {
  compare_clocks();
  const u32 group = file.add_group(fmt::format("{} ({})", backend.info().name, backend.info().description));
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
    queues_[queue].track = file.add_track(group, fmt::format("queue {}", queue));
  }
}

// A stamp falls within its round trip, so the shortest of those says best when it was.
void DeviceTimeline::compare_clocks() {
  const Place place = take_stamps();
  auto shortest = Clock::duration::max();
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
    for (Point point = 1; point <= kOwnPoints; ++point) {
      const Clock::time_point sent = Clock::now();
      backend_.stamp(queue, place);
      signal(queue);
      backend_.wait(queue, point, std::chrono::nanoseconds::max());
      const Clock::duration trip = Clock::now() - sent;
      if (trip >= shortest) continue;
      shortest = trip;
      known_stamp_ = read_stamp(place);
      known_time_ = sent + trip / 2;
    }
  }
  free_stamps_.push_back(place);
}

Place DeviceTimeline::take_stamps() {
  if (free_stamps_.empty()) {
    const Memory* page = pages_.emplace_back(backend_.allocate(MemoryKind::host_cached, kPageBytes)).get();
    for (u64 offset = 0; offset < kPageBytes; offset += 2 * sizeof(u64)) free_stamps_.push_back({page, offset});
  }
  const Place place = free_stamps_.back();
  free_stamps_.pop_back();
  return place;
}

void DeviceTimeline::time(QueueIndex index, const TraceFile::Label& label, FunctionRef<void()> enqueue) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[index];
  Command& command = queue.in_flight.emplace_back(Command{label, Clock::now(), queue.signalled + 1, take_stamps()});
  backend_.stamp(index, command.stamps);
  enqueue();
  try {
    backend_.stamp(index, second_of(command.stamps));
    command.is_whole = true;
  } catch (const Error& error) {
    // The command is queued, so it must not be reported as failed.
    file_.note_loss();
    if (error.code() == ErrorCode::device_lost) throw;
  }
}

void DeviceTimeline::signal(QueueIndex queue) {
  const std::lock_guard lock(mutex_);
  backend_.signal(queue);
  ++queues_[queue].signalled;
}

void DeviceTimeline::collect() {
  const std::lock_guard lock(mutex_);
  for (QueueIndex index = 0; index < kQueueCount; ++index) {
    Queue& queue = queues_[index];
    const Point reached = queue.in_flight.empty() ? 0 : backend_.reached(index);
    for (; !queue.in_flight.empty() && queue.in_flight.front().point <= reached; queue.in_flight.pop_front()) {
      const Command& command = queue.in_flight.front();
      if (command.is_whole) add_to_file(queue, command);
      free_stamps_.push_back(command.stamps);
    }
  }
}

void DeviceTimeline::add_to_file(const Queue& queue, const Command& command) {
  const u64 first = read_stamp(command.stamps);
  const u64 second = read_stamp(second_of(command.stamps));
  Clock::time_point begin = known_time_ + backend_.time_between(known_stamp_, first);
  // No command starts before it is issued. If one seems to, the device's clock has fallen behind or wrapped.
  if (begin < command.issued || begin - known_time_ > kLongestConversion) {
    known_stamp_ = first;
    known_time_ = begin = std::max(begin, command.issued);
  }
  file_.add(queue.track, command.label, begin, known_time_ + backend_.time_between(known_stamp_, second));
}

}  // namespace reprise::detail
