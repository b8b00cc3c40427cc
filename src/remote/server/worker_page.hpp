#pragma once

// The memory that a supervisor shares with one worker. The worker may be in any state, so the supervisor takes nothing
// from it but numbers and bounded text.

#include <reprise/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <memory>
#include <string_view>

#include "base/descriptor.hpp"
#include "remote/server/worker_terms.hpp"

namespace reprise::detail::remote {

// A worker's descriptors, beside the standard three.
inline constexpr int kWorkerPageDescriptor = 3;
inline constexpr int kWorkerSocketDescriptor = 4;

/// Asks a worker to give its client `WorkerPage::stop_reason` and leave. Not SIGTERM, which a service manager sends to
/// the workers too when it means the supervisor to drain.
inline constexpr int kStopSignal = SIGUSR1;

class PageText {
 public:
  void set(std::string_view text) { letters_[text.copy(letters_.data(), letters_.size() - 1)] = '\0'; }
  [[nodiscard]] std::string get() const { return {letters_.begin(), std::ranges::find(letters_, '\0')}; }

 private:
  std::array<char, 1000> letters_{};
};

struct WorkerPage {
  // ---- From the supervisor, before the start.
  pid_t supervisor = 0;
  /// The worker has no client, and only tries whether its device opens.
  bool is_probe = false;
  PageText device;
  WorkerLimits limits;
  std::chrono::milliseconds silence_timeout{};
  std::chrono::milliseconds client_silence_timeout{};

  // ---- From the supervisor, before `kStopSignal`.
  PageText stop_reason;

  // ---- From the worker.
  WorkClock clock;
  /// Written once, before `has_warning`.
  PageText warning;
  std::atomic<u8> has_warning{0};
  /// Written just before it exits.
  PageText last_words;
  ErrorCode code = ErrorCode::device_lost;
};

using MappedPage = std::unique_ptr<WorkerPage, void (*)(WorkerPage*)>;

/// Null unless `memory` has the size of a page.
MappedPage map_page(int memory);

}  // namespace reprise::detail::remote
