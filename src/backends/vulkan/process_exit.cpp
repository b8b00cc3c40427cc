#include "backends/vulkan/process_exit.hpp"

#include <unistd.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace reprise::vulkan {
namespace {

/// A kernel that never ends must not keep the process alive.
constexpr std::chrono::seconds kPatience{5};

std::atomic<bool> is_exiting = false;
std::atomic<unsigned> uses = 0;

struct Duties {
  pid_t process = getpid();
  std::mutex mutex;
  std::vector<const ExitDuty*> all;
};

Duties& duties() {
  // Never destroyed: a device in a global may close after the exit handlers have run.
  static Duties& only = *new Duties;
  return only;
}

}  // namespace

struct ExitWatch {
  /// The main thread's `thread_local`s go before any exit handler runs. That matters for lavapipe, which compiles a
  /// kernel as it first runs it, with statics that it made after our handler was registered and so loses before it.
  ~ExitWatch() {
#ifdef __linux__
    if (gettid() == getpid()) finish_work(false);
#endif
  }

  static void on_exit() {
    is_exiting = true;
    finish_work(true);
  }

  static void finish_work(bool waits_for_uses) {
    // A forked child has none of the threads that it would wait for.
    if (getpid() != duties().process) return;
    static const auto deadline = std::chrono::steady_clock::now() + kPatience;
    // A thread that is blocked in the driver needs a moment even if the first call has used up all the patience.
    const auto last_chance = std::max(deadline, std::chrono::steady_clock::now() + std::chrono::milliseconds(100));
    while (waits_for_uses && uses != 0 && std::chrono::steady_clock::now() < last_chance) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    const std::lock_guard lock(duties().mutex);
    for (const ExitDuty* duty : duties().all) duty->finish_(deadline);
  }
};

namespace {

[[maybe_unused]] const bool kIsWatching = [] {
  thread_local const ExitWatch watch;
  return true;
}();

}  // namespace

DriverUse::DriverUse() {
  ++uses;
  is_allowed_ = !is_exiting;
}

DriverUse::~DriverUse() { --uses; }

void DriverUse::require() const {
  if (!is_allowed_) throw Error(ErrorCode::disposed, "the process is exiting, and the Vulkan driver with it");
}

ExitDuty::ExitDuty(std::function<void(std::chrono::steady_clock::time_point)> finish) : finish_(std::move(finish)) {
  // Handlers run last first, so this one comes before those of a driver that is loaded already.
  [[maybe_unused]] static const int registered = std::atexit(&ExitWatch::on_exit);
  const std::lock_guard lock(duties().mutex);
  duties().all.push_back(this);
}

ExitDuty::~ExitDuty() {
  const std::lock_guard lock(duties().mutex);
  std::erase(duties().all, this);
}

}  // namespace reprise::vulkan
