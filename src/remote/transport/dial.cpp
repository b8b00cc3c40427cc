#include "remote/transport/dial.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/errors.hpp"
#include "remote/transport/handshake.hpp"
#include "remote/transport/tls_channel.hpp"
#include "remote/transport/token.hpp"

namespace reprise::detail::remote {
namespace {

using Clock = std::chrono::steady_clock;

std::string given_or_variable(const std::string& given, const char* name) {
  const char* value = std::getenv(name);
  return !given.empty() || value == nullptr ? given : value;
}

/// Gives the reason of a failure, or zero.
int connect_by(const Descriptor& socket, const addrinfo& address, Clock::time_point deadline) {
  if (!socket || (connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
    return errno;
  for (pollfd watched{.fd = socket.get(), .events = POLLOUT}; watched.revents == 0;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return ETIMEDOUT;
    poll(&watched, 1, static_cast<int>(left.count()));
  }
  int reason = 0;
  socklen_t size = sizeof reason;
  return getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &reason, &size) == 0 ? reason : errno;
}

struct Connected {
  Descriptor socket;
  /// Numeric.
  HostAndPort peer;
};

Connected connect_to(const HostAndPort& place, Clock::time_point deadline) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failed = getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &wanted, &found)) {
    throw Error(ErrorCode::device_lost, fmt::format("cannot find the host: {}", gai_strerror(failed)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, &freeaddrinfo);
  int reason = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    // An address that swallows packets leaves time for the next.
    const Clock::time_point now = Clock::now();
    const Clock::time_point give_up = address->ai_next == nullptr ? deadline : now + (deadline - now) / 2;
    Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    reason = connect_by(socket, *address, give_up);
    if (reason != 0) continue;
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(address->ai_addr, address->ai_addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    return {std::move(socket), {host.data(), place.port}};
  }
  throw Error(ErrorCode::device_lost,
              system_reason(reason) + (reason == ECONNREFUSED ? "; is `reprise serve` running there?" : ""));
}

template <class Byte>
void move_all(Channel& channel, std::span<Byte> bytes, Clock::time_point deadline) {
  while (!bytes.empty()) {
    Channel::Progress progress;
    if constexpr (std::is_const_v<Byte>) {
      progress = channel.write(bytes, {});
    } else {
      progress = channel.read(bytes);
    }
    bytes = bytes.subspan(progress.bytes);
    if (progress.bytes > 0) continue;
    if (Clock::now() >= deadline) throw Error(ErrorCode::device_lost, "it did not answer in time");
    channel.wait(progress.events, deadline - Clock::now());
  }
}

Answer ask(Channel& channel, const std::vector<std::byte>& frame, Clock::time_point deadline) {
  move_all(channel, Bytes(frame), deadline);
  FrameHeader header;
  move_all<std::byte>(channel, std::as_writable_bytes(std::span(&header, 1)), deadline);
  std::vector<std::byte> message(begins_handshake(header) ? header.message_bytes : 0);
  move_all<std::byte>(channel, message, deadline);
  std::optional<Answer> answer = decode_answer(message);
  if (!answer) throw Error(ErrorCode::device_lost, "what answered is not a Reprise server");
  return std::move(*answer);
}

void require_accepted(const Answer& answer) {
  switch (answer.verdict) {
    case Verdict::accepted: return;
    case Verdict::needs_tls:
    case Verdict::wrong_token: throw Error(ErrorCode::unauthorized, answer.reason);
    case Verdict::no_common_version:
    case Verdict::device_not_lent: throw Error(ErrorCode::unsupported, answer.reason);
    default: throw Error(ErrorCode::device_lost, answer.reason);
  }
}

void check(const ServerAddress& address, const DialOptions& options, const std::string& token) {
  if (options.timeout < kMinTimeout || options.timeout > kMaxTimeout) {
    throw bad_argument("Device::open", "the timeout", "from 0.1 s to 24 hours",
                       fmt::format("{} ms", options.timeout.count()));
  }
  for (const auto& [name, text] : {std::pair{"the token", &token}, std::pair{"the device", &address.device}}) {
    if (text->size() <= kMaxTokenBytes) continue;
    throw bad_argument("Device::open", name, fmt::format("at most {} bytes", kMaxTokenBytes),
                       fmt::format("{} bytes", text->size()));
  }
}

}  // namespace

std::unique_ptr<Connection> dial(const ServerAddress& address, const DialOptions& options) {
  std::string token = trimmed_token(given_or_variable(options.token, "REPRISE_TOKEN"));
  check(address, options, token);
  const Clock::time_point deadline = Clock::now() + options.timeout;
  try {
    auto [socket, peer] = connect_to(address.place, deadline);
    if (token.empty()) token = find_local_token(peer).value_or("");
    std::unique_ptr<Channel> channel = address.uses_tls
                                           ? start_tls(std::move(socket), address.place.host,
                                                       given_or_variable(options.ca_file, "REPRISE_CA_FILE"), deadline)
                                           : std::make_unique<Channel>(std::move(socket));
    const Answer greeting = ask(*channel, frame_of(Hello{}), deadline);
    require_accepted(greeting);
    if (greeting.version < kOldestProtocol || greeting.version > kNewestProtocol) {
      throw Error(ErrorCode::unsupported, fmt::format("it chose protocol {}, which was not offered", greeting.version));
    }
    const Answer welcome = ask(*channel, frame_of(Login{token, address.device, options.timeout}), deadline);
    require_accepted(welcome);
    return std::make_unique<Connection>(std::move(channel),
                                        ConnectionOptions{.peer = to_string(address),
                                                          .silence_timeout = options.timeout,
                                                          .peer_silence_timeout = welcome.silence_timeout,
                                                          .max_message_bytes = welcome.max_message_bytes});
  } catch (const Error& error) {
    throw reworded(error, fmt::format("Device::open: cannot use {}: {}", to_string(address), error.what()));
  }
}

}  // namespace reprise::detail::remote
