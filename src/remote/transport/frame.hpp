#pragma once

// A frame on the wire: this header, its message, its payload.

#include <reprise/types.hpp>

#include <bit>
#include <span>
#include <vector>

namespace reprise::detail::remote {

static_assert(std::endian::native == std::endian::little, "headers and buffers travel as they lie in memory");

enum class FrameKind : u32 {
  message = 1,
  heartbeat = 2,
  /// The last frame. Its message is the reason, as text.
  goodbye = 3,
  /// "RPRS", so that the first four bytes tell this protocol from any other.
  handshake = 0x53'52'50'52,
};

struct FrameHeader {
  FrameKind kind = FrameKind::message;
  u32 message_bytes = 0;
  u32 payload_bytes = 0;
};

/// For the message of any frame but a `FrameKind::message`.
inline constexpr u32 kMaxControlBytes = 4096;

/// Appends all of a frame but its payload.
inline void append_frame(std::vector<std::byte>& bytes, FrameKind kind, std::span<const std::byte> message,
                         u64 payload_bytes = 0) {
  const FrameHeader header{kind, static_cast<u32>(message.size()), static_cast<u32>(payload_bytes)};
  for (const auto part : {std::span<const std::byte>(std::as_bytes(std::span(&header, 1))), message}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
}

}  // namespace reprise::detail::remote
