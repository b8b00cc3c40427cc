#pragma once

#include "runtime/backend.hpp"

namespace reprise::detail {

/// A second base of a `Backend` that runs on this machine's cores. A thread that is about to wait there without a limit
/// does the work itself. That saves two hand-overs, and keeps one thread too many from competing for the cores.
class ThreadBorrower {
 public:
  /// In place of `Backend::signal`, and under its rules. True if the point was kept for this thread, which must then
  /// call `run_kept_point`.
  virtual bool signal_or_keep(QueueIndex queue) = 0;
  /// Other calls may be made meanwhile. It returns soon once the device is lost, or after `release_borrowed`.
  virtual void run_kept_point(QueueIndex queue) = 0;
  /// Any thread may call it, once nothing can be read any more. From then on the device's kernels may be cut short or
  /// left out, though their points are still reached in order.
  virtual void release_borrowed() = 0;

 protected:
  ~ThreadBorrower() = default;
};

}  // namespace reprise::detail
