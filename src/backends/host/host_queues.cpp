#include "backends/host/host_queues.hpp"

#include <algorithm>
#include <cfenv>
#include <system_error>
#include <utility>

namespace reprise::host {

HostQueues::~HostQueues() {
  stop(std::nullopt);
  for (Queue& queue : queues_) {
    if (queue.worker.joinable()) queue.worker.join();
  }
}

void HostQueues::push(detail::QueueIndex queue, Task task) {
  throw_if_lost();
  start(queues_.at(queue));
  queues_.at(queue).open.push_back(std::move(task));
}

void HostQueues::signal(detail::QueueIndex queue) {
  throw_if_lost();
  Queue& signalling = queues_.at(queue);
  start(signalling);
  {
    const std::lock_guard lock(mutex_);
    signalling.signalled.push_back(std::exchange(signalling.open, {}));
  }
  signalling.has_work.notify_one();
}

void HostQueues::follow(detail::QueueIndex queue, detail::QueueIndex other, detail::Point point) {
  push(queue, [this, other, point](const std::atomic<bool>& is_cancelled) {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&] { return is_cancelled || queues_.at(other).reached >= point; });
  });
}

detail::Point HostQueues::reached(detail::QueueIndex queue) {
  throw_if_lost();
  return queues_.at(queue).reached;
}

bool HostQueues::wait(detail::QueueIndex queue, detail::Point point, std::chrono::nanoseconds timeout) {
  // The longest timeout would overflow the clock.
  constexpr std::chrono::nanoseconds kCentury = std::chrono::years(100);
  {
    std::unique_lock lock(mutex_);
    progressed_.wait_for(lock, std::min(timeout, kCentury),
                         [&] { return is_stopped_ || queues_.at(queue).reached >= point; });
  }
  return reached(queue) >= point;
}

void HostQueues::start(Queue& queue) {
  if (queue.worker.joinable()) return;
  try {
    queue.worker = std::thread([this, &queue] { work(queue); });
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::out_of_memory, std::string("could not start a queue's thread: ") + error.what());
  }
}

void HostQueues::work(Queue& queue) {
  // A thread inherits its creator's rounding mode and flushing of subnormals.
  std::fesetenv(FE_DFL_ENV);
  std::unique_lock lock(mutex_);
  while (true) {
    queue.has_work.wait(lock, [&] { return is_stopped_ || !queue.signalled.empty(); });
    if (is_stopped_) return;
    std::vector<Task> tasks = std::move(queue.signalled.front());
    queue.signalled.pop_front();
    lock.unlock();
    try {
      for (const Task& task : tasks) {
        if (!is_stopped_) task(is_stopped_);
      }
    } catch (const std::exception& error) {
      stop(Error(ErrorCode::device_lost, std::string("the device is lost: ") + error.what()));
    }
    tasks.clear();
    lock.lock();
    if (!is_stopped_) ++queue.reached;
    progressed_.notify_all();
  }
}

void HostQueues::stop(std::optional<Error> cause) {
  const std::lock_guard lock(mutex_);
  if (!loss_) loss_ = std::move(cause);
  is_stopped_ = true;
  progressed_.notify_all();
  for (Queue& queue : queues_) queue.has_work.notify_one();
}

void HostQueues::throw_if_lost() {
  if (!is_stopped_) return;
  const std::lock_guard lock(mutex_);
  if (loss_) throw Error(*loss_);
}

}  // namespace reprise::host
