#include "runtime/transfers/completions.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/process.hpp"
#include "runtime/device_state.hpp"

namespace reprise::detail {
namespace {

// While the thread waits on one queue, this is how late it can notice another.
constexpr std::chrono::milliseconds kSlice{1};

// False if the device is closed or lost, so that nothing is left to wait for.
bool wait_a_little(Scheduler& scheduler, Moment moment) {
  try {
    scheduler.wait("on_complete", moment, kSlice);
  } catch (const Error&) {
    return false;
  }
  scheduler.poll();
  return true;
}

}  // namespace

void Completions::add(const std::shared_ptr<DeviceState>& device, Moment moment, std::function<void()> callback) {
  const std::lock_guard lock(mutex_);
  if (!is_serving_) std::thread([this, device] { serve(*device); }).detach();
  is_serving_ = true;
  waiters_.push_back({moment, std::move(callback)});
}

void Completions::serve(DeviceState& device) {
  std::unique_lock lock(mutex_);
  while (!waiters_.empty() && !is_exiting()) {
    const Moment oldest = waiters_.front().moment;
    lock.unlock();
    const bool is_usable = wait_a_little(device.scheduler, oldest);
    lock.lock();
    const auto due = std::stable_partition(waiters_.begin(), waiters_.end(), [&](const Waiter& waiter) {
      return is_usable && waiter.moment.point > device.scheduler.settled_point(waiter.moment.queue);
    });
    std::vector<Waiter> ready(std::make_move_iterator(due), std::make_move_iterator(waiters_.end()));
    waiters_.erase(due, waiters_.end());
    lock.unlock();
    for (Waiter& waiter : ready) {
      try {
        if (is_usable && !is_exiting()) device.printing.deliver();
        if (!is_exiting()) std::exchange(waiter.callback, nullptr)();
      } catch (...) {  // NOLINT(bugprone-empty-catch): there is no caller to tell, and the library never aborts
      }
    }
    ready.clear();
    lock.lock();
  }
  is_serving_ = false;
}

}  // namespace reprise::detail
