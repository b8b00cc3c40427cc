#pragma once

#include <reprise/types.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/spin.hpp"

namespace reprise::detail {

/// Lets threads wait for a condition on atomics: they spin for a while, and then sleep. Falling asleep and being woken
/// take tens of microseconds, which is more than many launches do.
///
/// The condition must read, and its changes must write, with sequential consistency. Each change is followed by
/// `notify`, which costs one load unless a thread is asleep.
class Wakeup {
 public:
  /// False if `timeout` passed first.
  template <class Condition>
  bool wait(std::chrono::nanoseconds spin, const Condition& holds, std::chrono::nanoseconds timeout = kCentury) {
    if (holds()) return true;
    const auto start = std::chrono::steady_clock::now();
    if (spin_for(std::min(spin, timeout), holds, pause_core)) return true;
    if (spin >= timeout) return holds();
    std::unique_lock lock(mutex_);
    ++sleepers_;
    const bool is_met = changed_.wait_until(lock, start + std::min(timeout, kCentury), holds);
    --sleepers_;
    return is_met;
  }

  void notify() {
    if (sleepers_ == 0) return;
    // A sleeper holds the lock from its last look at the condition until it is asleep.
    mutex_.lock();
    mutex_.unlock();
    changed_.notify_all();
  }

 private:
  // The longest timeout would overflow the clock.
  static constexpr std::chrono::nanoseconds kCentury = std::chrono::years(100);

  std::atomic<u32> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace reprise::detail
