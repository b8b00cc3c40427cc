#include "base/process.hpp"

#include <pthread.h>
#include <reprise/error.hpp>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>

namespace reprise::detail {
namespace {

std::atomic<bool> forked{false};
std::atomic<bool> exiting{false};

struct LeftBehind {
  const void* object;
  const LeftBehind* next;
};
std::atomic<const LeftBehind*> left_behind{nullptr};

}  // namespace

void watch_process() {
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { forked = true; }); });
  // Exit handlers run last in, first out, so each newly loaded driver needs one behind it.
  std::atexit([] { exiting = true; });
}

bool is_forked() noexcept { return forked.load(std::memory_order_relaxed); }
bool is_exiting() noexcept { return exiting.load(std::memory_order_relaxed); }

void leave_to_the_system(const void* object) noexcept {
  // Without a lock, which a forked child might find held. The list owns its entries, and is never destroyed.
  auto* entry = new (std::nothrow) LeftBehind{object, nullptr};
  if (entry != nullptr) entry->next = left_behind.exchange(entry);
}

void refuse_if_forked(std::string_view call) {
  if (!is_forked()) return;
  throw Error(ErrorCode::invalid_state,
              std::string(call) +
                  ": this process is a fork of one that had opened a device, and drivers do not survive a fork; "
                  "fork before the first Device::open, or exec a new program");
}

}  // namespace reprise::detail
