#pragma once

// The supervisor's event loop and sockets, with Asio behind them. Everything runs on the thread that calls `run`, and
// no callback is called before the call that took it has returned.

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/descriptor.hpp"
#include "remote/transport/address.hpp"

namespace reprise::detail::remote {

/// An accepted connection. It lives while something holds it or one of its calls is pending.
class Peer {
 public:
  /// `failure` is empty on success.
  using Done = std::function<void(const std::string& failure)>;

  virtual ~Peer() = default;

  [[nodiscard]] virtual const std::string& address() const = 0;
  /// Waits for the first byte, and makes a TLS handshake if that begins one and the server has a certificate.
  virtual void negotiate(Done done) = 0;
  [[nodiscard]] virtual bool is_encrypted() const = 0;
  /// Both move all the bytes, which must last until `done`.
  virtual void read(std::span<std::byte> into, Done done) = 0;
  virtual void write(std::span<const std::byte> bytes, Done done) = 0;
  /// A socket for a worker. Without TLS it is the client's own, so no byte passes through the supervisor again. With
  /// TLS the session stays here, with the key, and this relays its plain text.
  virtual Descriptor hand_over() = 0;
  /// Pending calls fail.
  virtual void close() = 0;
};

class Network {
 public:
  struct Events {
    std::function<void(std::shared_ptr<Peer>)> on_peer;
    /// SIGTERM or SIGINT.
    std::function<void()> on_stop_signal;
    /// SIGCHLD.
    std::function<void()> on_child_signal;
  };

  Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// Throws `bad_file`.
  void use_tls(const std::string& certificate_file, const std::string& key_file);
  /// The numeric address for a name. Throws `invalid_argument`.
  HostAndPort resolve(const HostAndPort& place);
  /// Takes a numeric address, and gives it with the port that was chosen. Throws `invalid_state`.
  HostAndPort listen(const HostAndPort& place, Events events);
  void stop_listening();

  void after(std::chrono::milliseconds delay, std::function<void()> call);
  /// Returns after `stop`.
  void run();
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::detail::remote
