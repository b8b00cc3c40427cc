#pragma once

// Queues for back ends that run on this machine's own cores.

#include <reprise/error.hpp>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/backend.hpp"

namespace reprise::host {

/// Each queue runs its tasks in order on a thread of its own, which starts with its first task and sleeps when idle.
/// The calls are `Backend`'s, with its rules on threads. A task that throws loses the device.
class HostQueues {
 public:
  /// A long task watches the flag that it is given, and returns once it is set.
  using Task = std::function<void(const std::atomic<bool>& is_cancelled)>;

  HostQueues() = default;
  HostQueues(const HostQueues&) = delete;
  HostQueues& operator=(const HostQueues&) = delete;
  /// Cancels what is running, and drops what has not started.
  ~HostQueues();

  void push(detail::QueueIndex queue, Task task);
  void signal(detail::QueueIndex queue);
  void follow(detail::QueueIndex queue, detail::QueueIndex other, detail::Point point);
  detail::Point reached(detail::QueueIndex queue);
  bool wait(detail::QueueIndex queue, detail::Point point, std::chrono::nanoseconds timeout);

 private:
  struct Queue {
    /// The tasks since the last signal, and the thread: only the caller's side touches these.
    std::vector<Task> open;
    std::thread worker;
    /// The tasks of each point that has not started.
    std::deque<std::vector<Task>> signalled;
    std::condition_variable has_work;
    std::atomic<detail::Point> reached = 0;
  };

  void start(Queue& queue);
  void work(Queue& queue);
  void stop(std::optional<Error> cause);
  void throw_if_lost();

  /// Guards each queue's `signalled`, `loss_`, and changes to the atomics.
  std::mutex mutex_;
  std::condition_variable progressed_;
  std::array<Queue, detail::kQueueCount> queues_;
  std::atomic<bool> is_stopped_ = false;
  std::optional<Error> loss_;
};

}  // namespace reprise::host
