#pragma once

#include <reprise/device.hpp>

#include <future>

#include "remote/worker/worker.hpp"

namespace reprise::test {

/// A worker on a thread of this process, at one end of a socket pair.
class WorkerThread {
 public:
  explicit WorkerThread(const detail::remote::WorkerLimits& limits = {}, const std::string& device = "reference");
  WorkerThread(const WorkerThread&) = delete;
  WorkerThread& operator=(const WorkerThread&) = delete;
  ~WorkerThread();

  /// The client's end, which can be taken once, by either of these.
  std::unique_ptr<detail::remote::Connection> take_connection() { return std::move(client_end_); }
  Device open(const DeviceOptions& options = {});

  /// Ends the connection from the worker's side.
  void hang_up(std::string_view reason) { worker_end_->close(reason); }
  /// Waits until the worker has ended, and gives its reason.
  std::string wait_for_end() const { return end_.get(); }

  detail::remote::WorkClock clock;

 private:
  std::unique_ptr<detail::remote::Connection> client_end_;
  std::unique_ptr<detail::remote::Connection> worker_end_;
  std::shared_future<std::string> end_;
};

}  // namespace reprise::test
