#pragma once

// `reprise serve`: a supervisor that opens no device, and a worker process for each connection.

#include <chrono>
#include <functional>
#include <string>

#include "remote/server/worker_terms.hpp"

namespace reprise::detail::remote {

struct ServerSettings {
  std::string listen = "127.0.0.1:7411";
  /// If empty, a token is made and left where this user's clients find it.
  std::string token_file;
  /// In PEM. With both, clients must use TLS.
  std::string certificate_file;
  std::string key_file;
  /// Allows listening beyond loopback without TLS.
  bool allows_plain_text = false;

  /// Its `device`, if any, is the only one that is lent.
  WorkerTerms terms;
  u32 max_connections = 128;
  /// For all that a worker holds in the host's memory. Zero means no limit.
  u64 max_worker_bytes = 0;

  std::chrono::milliseconds handshake_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds silence_timeout = std::chrono::seconds(10);
  /// For one compile, launch or replay. Zero means none.
  std::chrono::milliseconds deadline = std::chrono::minutes(5);
  /// How long clients may stay after SIGTERM.
  std::chrono::milliseconds drain_timeout = std::chrono::seconds(10);
};

struct ServerOutput {
  /// Called once, with `HOST:PORT`, when clients can connect.
  std::function<void(const std::string&)> on_listening;
  /// A line, which may quote what a client sent.
  std::function<void(const std::string&)> log;
};

/// Serves until SIGTERM or SIGINT, then drains. Workers are this program, run again with `kWorkerArgument`.
void serve(const ServerSettings& settings, const ServerOutput& output);

inline constexpr const char* kWorkerArgument = "serve-worker";

/// What a program that calls `serve` must do when its one argument is `kWorkerArgument`. Throws unless a supervisor
/// started the process.
[[noreturn]] void become_worker();

}  // namespace reprise::detail::remote
