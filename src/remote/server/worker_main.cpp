// The life of a worker process. It ends by `_exit`: the system frees all that it held, on the device too, and no
// destructor waits for a kernel that never ends.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <reprise/device.hpp>

#include <fstream>
#include <mutex>
#include <thread>

#include "base/errors.hpp"
#include "remote/server/serve.hpp"
#include "remote/server/worker_page.hpp"
#include "remote/transport/channel.hpp"
#include "remote/transport/connection.hpp"
#include "remote/worker/worker.hpp"

namespace reprise::detail::remote {
namespace {

[[noreturn]] void probe(WorkerPage& page) {
  try {
    static_cast<void>(Device::open(page.device.get()));
  } catch (...) {
    const Error error = current_error("serve");
    page.last_words.set(error.what());
    page.code = error.code();
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

class Worker {
 public:
  explicit Worker(WorkerPage& page) : page_(page) {
    const std::lock_guard lock(mutex_);
    connection_.emplace(std::make_unique<Channel>(Descriptor(kWorkerSocketDescriptor)),
                        ConnectionOptions{.peer = "the client",
                                          .silence_timeout = page.silence_timeout,
                                          .peer_silence_timeout = page.client_silence_timeout,
                                          .on_end = [this](const std::string& reason) { leave(reason); }});
  }

  [[noreturn]] void run() {
    try {
      std::thread([this] { await_stop(); }).detach();
      const auto warn = [this](const std::string& text) {
        page_.warning.set(text);
        page_.has_warning = 1;
      };
      run_worker(*connection_, {page_.limits, page_.device.get(), warn}, page_.clock);
    } catch (...) {
      connection_->close(current_error("serve").what());
    }
    connection_->close("the device did not open");
    // `on_end` leaves, with the first of the reasons.
    for (;;) pause();
  }

 private:
  [[noreturn]] void await_stop() {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, kStopSignal);
    int signal = 0;
    sigwait(&wanted, &signal);
    leave(page_.stop_reason.get());
  }

  [[noreturn]] void leave(const std::string& reason) {
    // Never unlocked: the first reason is the one that counts.
    mutex_.lock();
    const Traffic traffic = connection_->traffic();
    page_.last_words.set(fmt::format("{} (received {} bytes in {} messages, sent {} in {})", reason,
                                     traffic.bytes_received, traffic.messages_received, traffic.bytes_sent,
                                     traffic.messages_sent));
    connection_->close(reason);
    _exit(EXIT_SUCCESS);
  }

  WorkerPage& page_;
  std::mutex mutex_;
  std::optional<Connection> connection_;
};

}  // namespace

void become_worker() {
  const MappedPage page = map_page(kWorkerPageDescriptor);
  if (!page) throw Error(ErrorCode::invalid_argument, "only `reprise serve` starts a worker");
  close(kWorkerPageDescriptor);
  prctl(PR_SET_NAME, "reprise-worker");
  // With no supervisor, nothing would enforce the deadline.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != page->supervisor) _exit(EXIT_FAILURE);
  // A host that runs out of memory then ends a worker, and not the supervisor with all its clients.
  std::ofstream("/proc/self/oom_score_adj") << 500;
  if (page->is_probe) probe(*page);
  Worker(*page).run();
}

}  // namespace reprise::detail::remote
