#include "remote/worker/worker_thread.hpp"

#include "remote/client/open.hpp"
#include "runtime/device_state.hpp"

namespace reprise::test {

WorkerThread::WorkerThread(const detail::remote::WorkerLimits& limits, const std::string& device) {
  std::tie(client_end_, worker_end_) = detail::remote::Connection::pair({.peer = "the other end"});
  end_ = std::async(std::launch::async, [this, terms = detail::remote::WorkerTerms{limits, device}]() -> std::string {
    try {
      detail::remote::run_worker(*worker_end_, terms, clock);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  });
}

WorkerThread::~WorkerThread() {
  hang_up("the test is over");
  end_.wait();
}

Device WorkerThread::open(const DeviceOptions& options) {
  return detail::make_device(detail::remote::open(take_connection(), "tcp://test:1", options), options);
}

}  // namespace reprise::test
