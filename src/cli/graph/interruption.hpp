#pragma once

#include <csignal>

#include <atomic>
#include <mutex>
#include <stop_token>
#include <thread>

namespace reprise::cli {

/// Turns Ctrl-C, `kill` and a hang-up into a request to stop. The process then ends by that signal, as a shell expects:
/// when this is destroyed, or after half a second of work that does not look at the token. Make it before any thread.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  [[nodiscard]] std::stop_token token() const noexcept { return source_.get_token(); }
  /// While this is held the process is not ended, so that no temporary file is left behind.
  [[nodiscard]] std::unique_lock<std::mutex> postpone() { return std::unique_lock(postponing_); }

 private:
  void watch();
  void end_process();

  sigset_t watched_{};
  sigset_t earlier_mask_{};
  std::stop_source source_;
  std::atomic<int> signal_{0};
  std::atomic<bool> is_done_{false};
  std::mutex postponing_;
  std::thread watcher_;
};

}  // namespace reprise::cli
