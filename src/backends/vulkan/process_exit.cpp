#include "backends/vulkan/process_exit.hpp"

#include <unistd.h>
#include <reprise/error.hpp>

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
  [[maybe_unused]] static const int registered = std::atexit(&run_all);
  const std::lock_guard lock(duties().mutex);
  duties().all.push_back(this);
}

ExitDuty::~ExitDuty() {
  const std::lock_guard lock(duties().mutex);
  std::erase(duties().all, this);
}

void ExitDuty::run_all() {
  is_exiting = true;
  // A forked child has none of the threads that it would wait for.
  if (getpid() != duties().process) return;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (uses != 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  const std::lock_guard lock(duties().mutex);
  for (const ExitDuty* duty : duties().all) duty->finish_(deadline);
}

}  // namespace reprise::vulkan
