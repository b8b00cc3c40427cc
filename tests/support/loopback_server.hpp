#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/scratch_folder.hpp"

namespace reprise::test {

/// The `reprise` command, which is built beside the tests.
std::string command_path();

/// A `reprise serve` of its own on a free loopback port, stopped when this goes or when the thread that made it ends.
/// Unless the flags name a token file, clients in this process and its children find the token by themselves.
class LoopbackServer {
 public:
  /// Returns when it listens. Throws `std::runtime_error`, with its log, if it exits first.
  explicit LoopbackServer(const std::vector<std::string>& flags = {});
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  /// As in `tcp://127.0.0.1:40123`, or with `--cert` `tls://`.
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] unsigned short port() const { return port_; }
  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Oldest first, with those that have ended and that the supervisor has not yet collected.
  [[nodiscard]] std::vector<pid_t> workers() const;

  [[nodiscard]] std::string log() const { return folder_.read("log"); }
  /// Waits up to a minute for the log to have `fragment`, `times` times.
  [[nodiscard]] bool logs(std::string_view fragment, std::size_t times = 1) const;

  void signal(int number) const;
  /// Waits for it to exit, and gives its exit code, or -1 if a signal ended it.
  int wait();

 private:
  ScratchFolder folder_;
  pid_t owner_;
  pid_t pid_ = 0;
  unsigned short port_ = 0;
  std::string url_;
  std::optional<int> exit_code_;
};

}  // namespace reprise::test
