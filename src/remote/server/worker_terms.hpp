#pragma once

// What the supervisor gives a worker, beside its connection.

#include <reprise/types.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <string>

namespace reprise::detail::remote {

struct WorkerLimits {
  /// Honours `Bounds::off`.
  bool trusts_client = false;
  /// For the client's buffers and temporaries together. Zero means all that the device has.
  u64 memory_limit_bytes = 0;
  /// The budget for the client's kernels and recordings, by the sizes of their messages.
  u64 cache_bytes = u64{256} << 20U;
  /// Commands that were received and have not finished.
  u32 max_queued_commands = 4096;
};

/// Tells the operator of a fault that costs a client only speed.
using Warn = std::function<void(const std::string&)>;

struct WorkerTerms : WorkerLimits {
  /// A local device: the one that the client asked for, else the server's. Empty means the best there is.
  std::string device;
  /// Called at most once. It may be empty.
  Warn warn = {};
};

/// Since when the worker has been on one piece of work: a compile, a launch or a replay. It lies in memory that the
/// supervisor reads, which kills a worker that stays on one for longer than the deadline. Any thread may call it.
class WorkClock {
 public:
  using Clock = std::chrono::steady_clock;

  /// The oldest piece of work that has not finished began at `since`.
  void set(Clock::time_point since) noexcept { since_.store(since.time_since_epoch().count()); }
  void restart() noexcept { set(Clock::now()); }
  /// Nothing is left to do.
  void stop() noexcept { since_.store(0); }

  /// Zero while stopped.
  [[nodiscard]] std::chrono::nanoseconds elapsed() const noexcept {
    const Clock::rep since = since_.load();
    return Clock::duration(since <= 0 ? 0 : Clock::now().time_since_epoch().count() - since);
  }

 private:
  std::atomic<Clock::rep> since_{0};
};

}  // namespace reprise::detail::remote
