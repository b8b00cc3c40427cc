#include "remote/transport/channel.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <array>

namespace reprise::detail::remote {
namespace {

Channel::Progress progress_of(ssize_t count, short events) {
  if (count > 0) return {.bytes = static_cast<std::size_t>(count)};
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return {.events = events};
  // Which of the three ways a dead process shows in depends only on what was in flight.
  const bool has_hung_up = count == 0 || errno == ECONNRESET || errno == EPIPE;
  throw Error(ErrorCode::device_lost, has_hung_up ? "it hung up" : system_reason());
}

}  // namespace

Channel::Progress Channel::read(std::span<std::byte> into) {
  return progress_of(recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT), POLLIN);
}

Channel::Progress Channel::write(std::span<const std::byte> first, std::span<const std::byte> second) {
  std::array parts{iovec{const_cast<std::byte*>(first.data()), first.size()},
                   iovec{const_cast<std::byte*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return progress_of(sendmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL), POLLOUT);
}

bool Channel::wait(short events, std::chrono::nanoseconds patience) const noexcept {
  const auto nanoseconds = std::max(patience, std::chrono::nanoseconds(0)).count();
  const timespec timeout{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  pollfd watched{.fd = socket_.get(), .events = events};
  return ppoll(&watched, 1, &timeout, nullptr) > 0;
}

int Channel::unread_bytes() const noexcept {
  int count = 0;
  return ioctl(socket_.get(), FIONREAD, &count) == 0 ? count : 0;
}

void Channel::shut_down() const noexcept { shutdown(socket_.get(), SHUT_RDWR); }

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(ErrorCode::device_lost, "cannot make a socket: " + system_reason());
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string in_seconds(std::chrono::nanoseconds time) {
  return fmt::format("{:g} s", std::chrono::duration<double>(time).count());
}

}  // namespace reprise::detail::remote
