#pragma once

// What a client and its worker talk through: framed messages over TCP, TLS or a socket pair. It knows nothing of what
// the messages say.

#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace reprise::detail::remote {

using Bytes = std::span<const std::byte>;

class Channel;

/// The most that one frame's payload holds. Longer transfers take several frames.
inline constexpr u64 kMaxPayloadBytes = u64{64} << 20U;

struct ConnectionOptions {
  /// The other end, for errors, as in `tcp://host:7411`.
  std::string peer;
  /// A peer that sends nothing for this long is lost. A thread of each end sends heartbeats, whatever the others do,
  /// so a peer that is only busy is never silent.
  std::chrono::milliseconds silence_timeout{10'000};
  /// The peer's own `silence_timeout`, which sets the pace of this end's heartbeats.
  std::chrono::milliseconds peer_silence_timeout{10'000};
  /// For a frame's message, in either direction. Its payload does not count.
  u64 max_message_bytes = u64{16} << 20U;
  /// Called once, on the heartbeats' thread and with the reason, when the connection has ended in any way. That
  /// includes a peer's hanging up while nothing here reads.
  std::function<void(const std::string&)> on_end;
};

struct Frame {
  /// Aligned to 8 bytes, and valid until the next `receive`. Nothing has verified it.
  Bytes message;
  /// What follows the message, for `read_payload`.
  u64 payload_bytes = 0;
};

/// Frames with their headers, before encryption. Heartbeats and the handshake are left out.
struct Traffic {
  u64 bytes_sent = 0;
  u64 bytes_received = 0;
  u64 messages_sent = 0;
  u64 messages_received = 0;
};

/// Any thread may send, and one at a time may receive meanwhile. Once the peer is gone or silent, or either end has
/// closed, every call that would wait throws the same `device_lost`, which says why.
class Connection {
 public:
  Connection(std::unique_ptr<Channel> channel, ConnectionOptions options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Two ends in one process.
  static std::pair<std::unique_ptr<Connection>, std::unique_ptr<Connection>> pair(const ConnectionOptions& options);

  /// Sends what was posted, then this frame. `payload` goes to the socket from where it lies. Waits while the peer
  /// reads nothing, for as long as it is alive. Throws `too_large`, having sent nothing, past either limit.
  void send(Bytes message, Bytes payload = {});
  /// As `send`, but a small frame is copied and kept until the next `send` or `flush`, or until 64 KiB are kept.
  void post(Bytes message, Bytes payload = {});
  void flush();

  /// Waits for the next frame, skipping what was not read of the last one's payload.
  Frame receive();
  /// Nothing, if no frame has begun to arrive within `patience`, which may be zero.
  std::optional<Frame> receive_for(std::chrono::nanoseconds patience);
  /// The next bytes of the last frame's payload, from the socket straight into `into`.
  void read_payload(std::span<std::byte> into);

  /// Tells the peer `reason`, if that takes under a moment, and ends the connection: calls that wait on other threads
  /// throw. The peer receives the frames that were sent before, then a `device_lost` that quotes the reason.
  void close(std::string_view reason) noexcept;
  /// Why the connection has ended, if it has.
  [[nodiscard]] std::optional<Error> failure() const;

  [[nodiscard]] Traffic traffic() const noexcept;
  [[nodiscard]] const ConnectionOptions& options() const noexcept;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::detail::remote
