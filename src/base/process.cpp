#include "base/process.hpp"

#include <pthread.h>
#include <reprise/error.hpp>

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace reprise::detail {
namespace {

std::atomic<bool> forked{false};
std::atomic<bool> exiting{false};

}  // namespace

void watch_process() {
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { forked = true; }); });
  // Exit handlers run last in, first out, so each newly loaded driver needs one behind it.
  std::atexit([] { exiting = true; });
}

bool is_forked() noexcept { return forked.load(std::memory_order_relaxed); }
bool is_exiting() noexcept { return exiting.load(std::memory_order_relaxed); }

void refuse_if_forked(std::string_view call) {
  if (!is_forked()) return;
  throw Error(ErrorCode::invalid_state,
              std::string(call) +
                  ": this process is a fork of one that had opened a device, and drivers do not survive a fork; "
                  "fork before the first Device::open, or exec a new program");
}

}  // namespace reprise::detail
