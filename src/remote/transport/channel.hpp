#pragma once

#include <chrono>
#include <span>
#include <utility>

#include "base/descriptor.hpp"

namespace reprise::detail::remote {

/// A stream of bytes over a socket, whose calls never wait. One thread may read while another writes. Both throw a
/// `device_lost` with the bare reason when the stream has ended.
class Channel {
 public:
  struct Progress {
    std::size_t bytes = 0;
    /// If there were no bytes: the events to `wait` for before trying again.
    short events = 0;
  };

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  virtual Progress read(std::span<std::byte> into);
  /// Writes a beginning of the two ranges. The next call must begin with the bytes that this one left.
  virtual Progress write(std::span<const std::byte> first, std::span<const std::byte> second);

  /// False if `patience` ran out or a signal came first. The end of the stream counts as any event.
  bool wait(short events, std::chrono::nanoseconds patience) const noexcept;
  /// What has arrived at the socket and was not read.
  [[nodiscard]] int unread_bytes() const noexcept;
  /// Ends the stream, and every `wait`.
  void shut_down() const noexcept;

 private:
  Descriptor socket_;
};

/// Two connected sockets. Throws `device_lost` if the system has none to give.
std::pair<Descriptor, Descriptor> socket_pair();

/// As in `2.5 s`.
std::string in_seconds(std::chrono::nanoseconds time);

}  // namespace reprise::detail::remote
