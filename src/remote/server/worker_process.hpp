#pragma once

#include <optional>

#include "remote/server/worker_page.hpp"

namespace reprise::detail::remote {

/// The supervisor's hold on one worker. The worker is a fresh run of this program, not a fork, so it has neither the
/// token nor the TLS key nor any other client's socket. Dropping this kills it.
class WorkerProcess {
 public:
  struct Client {
    /// None makes the worker a probe.
    Descriptor socket;
    std::chrono::milliseconds silence_timeout{};
    std::chrono::milliseconds client_silence_timeout{};
  };

  /// Throws `device_lost` if the system refuses.
  WorkerProcess(const WorkerTerms& terms, const Client& client);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Throws what opening `device` throws, from a process of its own.
  static void probe(const std::string& device);

  [[nodiscard]] pid_t id() const { return id_; }
  /// How long its oldest piece of work has taken.
  [[nodiscard]] std::chrono::nanoseconds busy_time() const { return page_->clock.elapsed(); }
  [[nodiscard]] u64 resident_bytes() const;
  /// What it has to tell the operator, the first time that this is called after it has.
  std::optional<std::string> take_warning();

  /// Asks it to tell its client `reason`, and to exit.
  void stop(std::string_view reason);
  void kill() const;
  /// How it ended, if it has. Does not wait.
  std::optional<std::string> ending();

 private:
  void reap(int options);

  MappedPage page_{nullptr, nullptr};
  pid_t id_ = 0;
  bool has_warned_ = false;
  /// As `waitpid` gives it. Once it is set, the id may be another process's.
  std::optional<int> status_;
};

}  // namespace reprise::detail::remote
