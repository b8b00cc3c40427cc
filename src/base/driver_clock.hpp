#pragma once

// Lets a benchmark tell the library's own time from the driver's.

#include <chrono>
#include <utility>

namespace reprise::detail {

/// Sums the time that its thread spends in a `DriverCall` while it lives.
class DriverClock {
 public:
  DriverClock() : outer_(std::exchange(running_, this)) {}
  DriverClock(const DriverClock&) = delete;
  DriverClock& operator=(const DriverClock&) = delete;
  ~DriverClock() { running_ = outer_; }

  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return elapsed_; }

 private:
  friend class DriverCall;
  static inline thread_local DriverClock* running_ = nullptr;

  DriverClock* outer_;
  std::chrono::nanoseconds elapsed_{0};
};

/// Back ends hold one around each driver call of a replay. It reads no clock unless a `DriverClock` is running.
class DriverCall {
 public:
  DriverCall() {
    if (clock_ != nullptr) start_ = std::chrono::steady_clock::now();
  }
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall() {
    if (clock_ != nullptr) clock_->elapsed_ += std::chrono::steady_clock::now() - start_;
  }

 private:
  DriverClock* clock_ = DriverClock::running_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace reprise::detail
