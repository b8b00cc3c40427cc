#pragma once

#include <reprise/types.hpp>

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace reprise::test {

/// Passes one connection on to a server that the test has started on loopback, and each byte back, a while later.
class DelayingProxy {
 public:
  /// `server_url` is `tcp://127.0.0.1:PORT`. A round trip takes `round_trip` longer.
  DelayingProxy(const std::string& server_url, std::chrono::milliseconds round_trip);
  DelayingProxy(const DelayingProxy&) = delete;
  DelayingProxy& operator=(const DelayingProxy&) = delete;
  ~DelayingProxy();

  [[nodiscard]] std::string url() const { return "tcp://127.0.0.1:" + std::to_string(port_); }

  /// While this is set, nothing that the server says reaches the client.
  std::atomic<bool> holds_replies{false};
  /// All that the client has sent, counted apart from its own statistics.
  std::atomic<u64> bytes_from_client{0};

 private:
  void serve(const std::stop_token& stop, u16 server_port);

  const std::chrono::microseconds one_way_;
  int listener_ = -1;
  u16 port_ = 0;
  std::jthread thread_;
};

}  // namespace reprise::test
