#pragma once

#include <atomic>

#include "runtime/backend.hpp"

namespace reprise::detail {

/// A second base of a `Backend` that runs on this machine's cores. A thread that is about to wait there without a limit
/// does the work itself. That saves two hand-overs, and keeps one thread too many from competing for the cores.
class ThreadBorrower {
 public:
  /// In place of `Backend::signal`, and under its rules. True if the point was kept for this thread, which must then
  /// call `run_kept_point`.
  virtual bool signal_or_keep(QueueIndex queue) = 0;
  /// Other calls may be made meanwhile. It returns soon once `is_closed` is set. From then on the device's kernels may
  /// be cut short or left out, though their points are still reached in order.
  virtual void run_kept_point(QueueIndex queue, const std::atomic<bool>& is_closed) = 0;

 protected:
  ~ThreadBorrower() = default;
};

}  // namespace reprise::detail
