#pragma once

// Queues for back ends that run on this machine's own cores.

#include <reprise/error.hpp>

#include <atomic>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>

#include "backends/host/thread_starter.hpp"
#include "base/wakeup.hpp"
#include "runtime/backend.hpp"

namespace reprise::host {

/// About how long a task takes on one core.
using Cost = std::chrono::duration<double, std::nano>;
/// For a task that could take any time, or wait for another.
inline constexpr Cost kUnbounded{std::numeric_limits<double>::infinity()};

/// Each queue runs its tasks in order on a thread of its own, which starts when it is first needed and sleeps when
/// idle. Tasks that together cost less than waking that thread run within `signal` instead, if the queue is idle.
/// The calls are `Backend`'s, with its rules on threads. A task that throws loses the device.
class HostQueues {
 public:
  /// A long task watches the flag that it is given, and returns once it is set.
  using Task = std::function<void(const std::atomic<bool>& is_cancelled)>;

  /// Handing tasks to a sleeping thread, and being woken when they are done, takes about this long.
  static constexpr Cost kMostForTheCaller = std::chrono::microseconds(30);

  HostQueues() = default;
  HostQueues(const HostQueues&) = delete;
  HostQueues& operator=(const HostQueues&) = delete;
  ~HostQueues() { shut_down(); }

  void push(detail::QueueIndex queue, Task task, Cost cost = kUnbounded);
  void signal(detail::QueueIndex queue);
  /// As in `ThreadBorrower`.
  bool signal_or_keep(detail::QueueIndex queue);
  void run_kept_point(detail::QueueIndex queue);
  void release_borrowed() { ends_kept_points_ = true; }
  void follow(detail::QueueIndex queue, detail::QueueIndex other, detail::Point point);
  detail::Point reached(detail::QueueIndex queue);
  bool wait(detail::QueueIndex queue, detail::Point point, std::chrono::nanoseconds timeout);
  /// Cancels what is running, and drops what has not started. No task runs after it has returned.
  void shut_down();

 private:
  struct Queue {
    /// Only the caller's side touches these five.
    std::vector<Task> open;
    Cost open_cost{0};
    bool open_follows = false;
    detail::Point signalled = 0;
    std::thread worker;

    /// The tasks of each point that has not started, and how many such points there are.
    std::mutex mutex;
    std::deque<std::vector<Task>> waiting;
    std::atomic<std::size_t> waiting_count = 0;
    detail::Wakeup has_work;

    /// The tasks of a point that a waiting thread runs, which the worker's points come after.
    std::vector<Task> kept;
    std::atomic<bool> has_kept = false;

    std::atomic<detail::Point> reached = 0;
    detail::Wakeup progressed;
  };

  void start(Queue& queue);
  void work(Queue& queue);
  void run_point(Queue& queue, std::vector<Task>& tasks, const std::atomic<bool>& is_cancelled);
  void stop(std::optional<Error> cause);
  void throw_if_lost();

  ThreadStarter starter_;
  std::array<Queue, detail::kQueueCount> queues_;
  /// Kernels are to end. Unless `is_stopped_` too, points are still reached.
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> ends_kept_points_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::mutex loss_mutex_;
  std::optional<Error> loss_;
};

}  // namespace reprise::host
