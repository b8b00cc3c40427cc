#pragma once

// A driver's and a layer's globals are destroyed when the process exits, while our devices and threads may live on.
// Before that happens we stop calling them, and let the work that they were given end.

#include <chrono>
#include <functional>

namespace reprise::vulkan {

/// Holds back the process's exit, for a bounded time, while the driver is being called.
class DriverUse {
 public:
  DriverUse();
  ~DriverUse();
  DriverUse(const DriverUse&) = delete;
  DriverUse& operator=(const DriverUse&) = delete;

  /// False once the process is exiting. The driver must then be left alone.
  explicit operator bool() const { return is_allowed_; }
  /// Throws `disposed` if it is false.
  void require() const;

 private:
  bool is_allowed_;
};

/// If it is alive at exit, `finish` is called, perhaps twice. It should start no more work unasked, and wait for the
/// rest until the time that it is given.
class ExitDuty {
 public:
  explicit ExitDuty(std::function<void(std::chrono::steady_clock::time_point)> finish);
  ~ExitDuty();
  ExitDuty(const ExitDuty&) = delete;
  ExitDuty& operator=(const ExitDuty&) = delete;

 private:
  friend struct ExitWatch;

  std::function<void(std::chrono::steady_clock::time_point)> finish_;
};

}  // namespace reprise::vulkan
