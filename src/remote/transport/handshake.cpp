#include "remote/transport/handshake.hpp"

#include <algorithm>

#include "remote/codec/flat.hpp"
#include "remote/schema/handshake_generated.h"

namespace reprise::detail::remote {
namespace {

static_assert(static_cast<u8>(Verdict::full) == static_cast<u8>(wire::Verdict::full));

template <class Table>
std::vector<std::byte> framed(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Table> root) {
  std::vector<std::byte> frame;
  append_frame(frame, FrameKind::handshake, finished(builder, root));
  return frame;
}

std::chrono::milliseconds timeout_of(u32 milliseconds) {
  return std::clamp(std::chrono::milliseconds(milliseconds), kMinTimeout, kMaxTimeout);
}

}  // namespace

bool begins_handshake(const FrameHeader& header) {
  return header.kind == FrameKind::handshake && header.message_bytes <= kMaxControlBytes && header.payload_bytes == 0;
}

std::vector<std::byte> frame_of(const Hello& hello) {
  flatbuffers::FlatBufferBuilder builder;
  return framed(builder, wire::CreateHello(builder, hello.oldest_version, hello.newest_version));
}

std::vector<std::byte> frame_of(const Login& login) {
  flatbuffers::FlatBufferBuilder builder;
  const auto token = builder.CreateString(login.token);
  const auto device = builder.CreateString(login.device);
  return framed(builder, wire::CreateLogin(builder, token, device, static_cast<u32>(login.silence_timeout.count())));
}

std::vector<std::byte> frame_of(const Answer& answer) {
  flatbuffers::FlatBufferBuilder builder;
  return framed(
      builder,
      wire::CreateAnswer(builder, static_cast<wire::Verdict>(answer.verdict), builder.CreateString(answer.reason),
                         answer.version, static_cast<u32>(answer.silence_timeout.count()), answer.max_message_bytes));
}

std::optional<Hello> decode_hello(std::span<const std::byte> message) {
  const Verified<wire::Hello> hello(message);
  if (!hello) return std::nullopt;
  return Hello{hello->oldest_version(), hello->newest_version()};
}

std::optional<Login> decode_login(std::span<const std::byte> message) {
  const Verified<wire::Login> login(message);
  if (!login) return std::nullopt;
  return Login{text_of(login->token()), text_of(login->device()), timeout_of(login->silence_timeout_ms())};
}

std::optional<Answer> decode_answer(std::span<const std::byte> message) {
  const Verified<wire::Answer> answer(message);
  if (!answer) return std::nullopt;
  return Answer{static_cast<Verdict>(answer->verdict()), text_of(answer->reason()), answer->version(),
                timeout_of(answer->silence_timeout_ms()), answer->max_message_bytes()};
}

}  // namespace reprise::detail::remote
