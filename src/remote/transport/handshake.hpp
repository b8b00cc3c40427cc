#pragma once

// The frames that open a connection: see schema/handshake.fbs. The token goes only to a peer that has answered the
// hello, so neither another service nor a server that wants TLS is ever shown it by mistake.

#include <chrono>
#include <optional>
#include <string>

#include "remote/transport/frame.hpp"

namespace reprise::detail::remote {

/// The versions of the protocol that this release speaks.
inline constexpr u32 kOldestProtocol = 1;
inline constexpr u32 kNewestProtocol = 1;

/// The range of a silence timeout, which bounds the heartbeats that a peer can ask for.
inline constexpr std::chrono::milliseconds kMinTimeout{100};
inline constexpr std::chrono::milliseconds kMaxTimeout = std::chrono::hours(24);

struct Hello {
  u32 oldest_version = kOldestProtocol;
  u32 newest_version = kNewestProtocol;
};

struct Login {
  std::string token;
  std::string device;
  std::chrono::milliseconds silence_timeout{};
};

enum class Verdict : u8 { malformed, accepted, needs_tls, no_common_version, wrong_token, device_not_lent, full };

struct Answer {
  Verdict verdict = Verdict::accepted;
  std::string reason;
  u32 version = 0;
  std::chrono::milliseconds silence_timeout{};
  u32 max_message_bytes = 0;
};

/// Whether a message of the handshake, of a size that is safe to read, follows.
bool begins_handshake(const FrameHeader& header);

// Whole frames.
std::vector<std::byte> frame_of(const Hello& hello);
std::vector<std::byte> frame_of(const Login& login);
std::vector<std::byte> frame_of(const Answer& answer);

// Each takes a frame's message, and gives nothing if it is malformed. Timeouts are brought into range.
std::optional<Hello> decode_hello(std::span<const std::byte> message);
std::optional<Login> decode_login(std::span<const std::byte> message);
std::optional<Answer> decode_answer(std::span<const std::byte> message);

}  // namespace reprise::detail::remote
