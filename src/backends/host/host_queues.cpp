#include "backends/host/host_queues.hpp"

#include <utility>

#include "backends/host/float_modes.hpp"

namespace reprise::host {
namespace {

// A thread that spins may be keeping the one that it waits for from a core, so it spins no longer than a sleep costs.
constexpr std::chrono::microseconds kSpin{20};

}  // namespace

void HostQueues::shut_down() {
  stop(std::nullopt);
  for (Queue& queue : queues_) {
    if (queue.worker.joinable()) queue.worker.join();
  }
}

void HostQueues::push(detail::QueueIndex index, Task task, Cost cost) {
  throw_if_lost();
  Queue& queue = queues_.at(index);
  // Here a thread that cannot start fails one command. In `signal` it would lose the device.
  if (queue.open_cost + cost > kMostForTheCaller) start(queue);
  queue.open.push_back(std::move(task));
  queue.open_cost += cost;
}

void HostQueues::signal(detail::QueueIndex index) {
  throw_if_lost();
  Queue& queue = queues_.at(index);
  const bool is_idle = queue.reached == queue.signalled++;
  queue.open_follows = false;
  if (std::exchange(queue.open_cost, Cost(0)) <= kMostForTheCaller && is_idle) {
    const DefaultFloatModes modes;
    run_point(queue, queue.open, is_cancelled_);
    return;
  }
  {
    const std::lock_guard lock(queue.mutex);
    queue.waiting.push_back(std::exchange(queue.open, {}));
  }
  ++queue.waiting_count;
  queue.has_work.notify();
}

bool HostQueues::signal_or_keep(detail::QueueIndex index) {
  throw_if_lost();
  Queue& queue = queues_.at(index);
  // A thread that was asleep in a `follow` would not notice that the device had been closed.
  if (queue.reached != queue.signalled || queue.has_kept || queue.open_follows ||
      queue.open_cost <= kMostForTheCaller) {
    signal(index);
    return false;
  }
  ++queue.signalled;
  queue.open_cost = Cost(0);
  queue.kept.swap(queue.open);
  queue.has_kept = true;
  return true;
}

void HostQueues::run_kept_point(detail::QueueIndex index) {
  Queue& queue = queues_.at(index);
  const DefaultFloatModes modes;
  run_point(queue, queue.kept, ends_kept_points_);
  queue.has_kept = false;
  if (queue.waiting_count > 0) queue.has_work.notify();
}

void HostQueues::follow(detail::QueueIndex queue, detail::QueueIndex other, detail::Point point) {
  if (reached(other) >= point) return;
  push(queue, [this, &leader = queues_.at(other), point](const std::atomic<bool>&) {
    leader.progressed.wait(kSpin, [&] { return is_stopped_ || leader.reached >= point; });
  });
  queues_.at(queue).open_follows = true;
}

detail::Point HostQueues::reached(detail::QueueIndex queue) {
  throw_if_lost();
  return queues_.at(queue).reached;
}

bool HostQueues::wait(detail::QueueIndex index, detail::Point point, std::chrono::nanoseconds timeout) {
  Queue& queue = queues_.at(index);
  queue.progressed.wait(kSpin, [&] { return is_stopped_ || queue.reached >= point; }, timeout);
  return reached(index) >= point;
}

void HostQueues::start(Queue& queue) {
  if (!queue.worker.joinable()) queue.worker = starter_.start("reprise-queue", [this, &queue] { work(queue); });
}

void HostQueues::work(Queue& queue) {
  while (true) {
    queue.has_work.wait(kSpin, [&] { return is_stopped_ || (queue.waiting_count > 0 && !queue.has_kept); });
    if (is_stopped_) return;
    --queue.waiting_count;
    std::unique_lock lock(queue.mutex);
    std::vector<Task> tasks = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    lock.unlock();
    run_point(queue, tasks, is_cancelled_);
  }
}

void HostQueues::run_point(Queue& queue, std::vector<Task>& tasks, const std::atomic<bool>& is_cancelled) {
  try {
    for (const Task& task : tasks) {
      if (!is_stopped_) task(is_cancelled_ ? is_cancelled_ : is_cancelled);
    }
  } catch (const std::exception& error) {
    stop(Error(ErrorCode::device_lost, std::string("the device is lost: ") + error.what()));
  }
  tasks.clear();
  // No kernel may run on what one that was cut short has left.
  if (is_cancelled) is_cancelled_ = true;
  if (!is_stopped_) ++queue.reached;
  queue.progressed.notify();
}

void HostQueues::stop(std::optional<Error> cause) {
  {
    const std::lock_guard lock(loss_mutex_);
    if (!loss_) loss_ = std::move(cause);
  }
  is_stopped_ = true;
  is_cancelled_ = true;
  ends_kept_points_ = true;
  for (Queue& queue : queues_) {
    queue.has_work.notify();
    queue.progressed.notify();
  }
}

void HostQueues::throw_if_lost() {
  if (!is_stopped_) return;
  const std::lock_guard lock(loss_mutex_);
  if (loss_) throw Error(*loss_);
}

}  // namespace reprise::host
