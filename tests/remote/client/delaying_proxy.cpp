#include "remote/client/delaying_proxy.hpp"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <deque>

namespace reprise::test {
namespace {

using Clock = std::chrono::steady_clock;

sockaddr_in loopback(u16 port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

struct Direction {
  int from;
  int to;
  std::deque<std::pair<Clock::time_point, std::string>> under_way = {};

  /// How many bytes it took; none if the sender has gone.
  std::size_t take(Clock::duration delay) {
    std::string bytes(std::size_t{1} << 16U, '\0');
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(::recv(from, bytes.data(), bytes.size(), 0), 0)));
    return under_way.emplace_back(Clock::now() + delay, std::move(bytes)).second.size();
  }

  void deliver_what_is_due() {
    for (; !under_way.empty() && under_way.front().first <= Clock::now(); under_way.pop_front()) {
      const std::string& bytes = under_way.front().second;
      ::send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
  }
};

}  // namespace

DelayingProxy::DelayingProxy(const std::string& server_url, std::chrono::milliseconds round_trip)
    : one_way_(std::chrono::microseconds(round_trip) / 2), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in place = loopback(0);
  socklen_t size = sizeof place;
  EXPECT_EQ(::bind(listener_, reinterpret_cast<sockaddr*>(&place), size), 0);
  EXPECT_EQ(::listen(listener_, 1), 0);
  EXPECT_EQ(::getsockname(listener_, reinterpret_cast<sockaddr*>(&place), &size), 0);
  port_ = ntohs(place.sin_port);
  const auto server_port = static_cast<u16>(std::stoul(server_url.substr(server_url.rfind(':') + 1)));
  thread_ = std::jthread([this, server_port](const std::stop_token& stop) { serve(stop, server_port); });
}

DelayingProxy::~DelayingProxy() {
  thread_ = {};
  ::close(listener_);
}

void DelayingProxy::serve(const std::stop_token& stop, u16 server_port) {
  for (pollfd arrival{listener_, POLLIN, 0}; ::poll(&arrival, 1, 1) <= 0;) {
    if (stop.stop_requested()) return;
  }
  const int client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
  const int server = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in place = loopback(server_port);
  EXPECT_EQ(::connect(server, reinterpret_cast<const sockaddr*>(&place), sizeof place), 0);
  const int on = 1;
  for (const int end : {client, server}) ::setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  Direction requests{client, server};
  Direction replies{server, client};
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {server, POLLIN, 0}}};
    ::poll(ends.data(), ends.size(), 1);
    if (ends[0].revents != 0) {
      const std::size_t taken = requests.take(one_way_);
      if (taken == 0) break;
      bytes_from_client += taken;
    }
    if (ends[1].revents != 0 && replies.take(one_way_) == 0) break;
    requests.deliver_what_is_due();
    if (!holds_replies) replies.deliver_what_is_due();
  }
  ::close(client);
  ::close(server);
}

}  // namespace reprise::test
