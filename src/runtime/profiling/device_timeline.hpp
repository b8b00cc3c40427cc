#pragma once

#include <reprise/detail/function_ref.hpp>

#include <deque>

#include "runtime/backend.hpp"
#include "runtime/profiling/trace_file.hpp"

namespace reprise::detail {

/// Stamps one device's commands, and puts them on its queues' tracks in the host's time. It holds only those in flight.
class DeviceTimeline {
 public:
  /// The points of each queue that the constructor spends on comparing the device's clock with the host's.
  static constexpr Point kOwnPoints = 3;

  DeviceTimeline(Backend& backend, TraceFile& file);

  // These two follow the rules of a back end's queue calls.
  void time(QueueIndex queue, const TraceFile::Label& label, FunctionRef<void()> enqueue);
  void signal(QueueIndex queue);

  /// Adds the commands that have finished to the file. Any thread may call it.
  void collect();

 private:
  using Clock = TraceFile::Clock;

  struct Command {
    TraceFile::Label label;
    Clock::time_point issued;
    Point point = 0;
    /// Where its two stamps go.
    Place stamps;
    /// False unless the command and both stamps were queued.
    bool is_whole = false;
  };
  struct Queue {
    TraceFile::Track track;
    Point signalled = 0;
    std::deque<Command> in_flight;
  };

  void compare_clocks();
  Place take_stamps();
  void add_to_file(const Queue& queue, const Command& command);

  Backend& backend_;
  TraceFile& file_;

  std::mutex mutex_;
  std::array<Queue, kQueueCount> queues_;
  std::vector<std::unique_ptr<Memory>> pages_;
  std::vector<Place> free_stamps_;
  /// One moment by both clocks.
  u64 known_stamp_ = 0;
  Clock::time_point known_time_;
};

}  // namespace reprise::detail
