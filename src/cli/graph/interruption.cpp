#include "cli/graph/interruption.hpp"

#include <pthread.h>

#include <chrono>

namespace reprise::cli {
namespace {

// Wakes the watcher. By default it is ignored, so a stray one does no harm.
constexpr int kWake = SIGURG;
constexpr std::chrono::milliseconds kGrace{500};

}  // namespace

Interruption::Interruption() {
  sigemptyset(&watched_);
  sigaddset(&watched_, kWake);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that the caller ignores, as `nohup` does, stays ignored.
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&watched_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &watched_, &earlier_mask_);
  watcher_ = std::thread([this] { watch(); });
}

Interruption::~Interruption() {
  is_done_ = true;
  if (signal_ != 0) end_process();
  pthread_kill(watcher_.native_handle(), kWake);
  watcher_.join();
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void Interruption::watch() {
  int signal = kWake;
  while (signal == kWake) {
    if (is_done_ || sigwait(&watched_, &signal) != 0) return;
  }
  signal_ = signal;
  source_.request_stop();
  std::this_thread::sleep_for(kGrace);
  const std::lock_guard lock(postponing_);
  end_process();
}

void Interruption::end_process() {
  // A library may have put in a handler of its own, as LLVM does.
  std::signal(signal_, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &watched_, nullptr);
  std::raise(signal_);
}

}  // namespace reprise::cli
