// A remote device beside a bare TCP socket on loopback, which is its peer when the server is on this machine too.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <reprise/reprise.hpp>

#include <cerrno>
#include <numeric>
#include <system_error>
#include <thread>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {
namespace {

constexpr u64 kBulkBytes = u64{256} << 20U;
constexpr int kBulkRuns = 5;
constexpr int kSmallRuns = 500;
constexpr u32 kChainLaunches = 150;

template <class Result>
Result checked(Result result, const char* call) {
  if (result >= 0) return result;
  throw Error(ErrorCode::unsupported,
              std::string("bench: the bare socket's ") + call + " failed: " + std::generic_category().message(errno));
}

class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(checked(descriptor, "opening")) {
    const int on = 1;
    ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { ::close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Each is false if the other end has gone.
  [[nodiscard]] bool send(std::span<const std::byte> bytes) const {
    return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  [[nodiscard]] bool receive(std::span<std::byte> bytes) const {
    return ::recv(descriptor_, bytes.data(), bytes.size(), MSG_WAITALL) == std::ssize(bytes);
  }

 private:
  int descriptor_;
};

/// Sends `from` to another thread, which receives it into `to` and answers with a byte.
double bare_socket_us(int runs, std::span<const std::byte> from, std::span<std::byte> to) {
  const Socket listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&place);
  socklen_t size = sizeof place;
  checked(::bind(listener.descriptor(), address, size), "bind");
  checked(::listen(listener.descriptor(), 1), "listen");
  checked(::getsockname(listener.descriptor(), address, &size), "getsockname");
  // Declared first, so that it is joined after the sender has closed.
  std::jthread receiver;
  const Socket sender(::socket(AF_INET, SOCK_STREAM, 0));
  checked(::connect(sender.descriptor(), address, size), "connect");
  receiver = std::jthread([to, end = std::make_unique<Socket>(::accept(listener.descriptor(), nullptr, nullptr))] {
    while (end->receive(to) && end->send(to.first(1))) {
    }
  });
  return median_us(runs, [&] {
    std::byte answer{};
    require_result(sender.send(from) && sender.receive({&answer, 1}), "the bare socket's transfer");
  });
}

Figures bulk_figures(const Stream& stream) {
  std::vector<u32> values(kBulkBytes / sizeof(u32));
  std::iota(values.begin(), values.end(), 0);
  std::vector<u32> back(values.size());
  const Buffer<u32> buffer = stream.alloc<u32>(values.size());
  const double upload_us = median_us(kBulkRuns, [&] {
    stream.write(buffer, values);
    stream.sync();
  });
  const double readback_us = median_us(kBulkRuns, [&] { stream.read_into(buffer, back); });
  require_result(back == values, "the bytes that were uploaded and read back");
  const double bare_us =
      bare_socket_us(kBulkRuns, std::as_bytes(std::span(values)), std::as_writable_bytes(std::span(back)));
  const auto rate = [](double us) { return static_cast<double>(kBulkBytes) / us / 1e3; };
  return {{"upload", rate(upload_us), "GB/s"},
          {"readback", rate(readback_us), "GB/s"},
          {"bare_socket", rate(bare_us), "GB/s"},
          {"upload_to_bare", bare_us / upload_us, "x"},
          {"readback_to_bare", bare_us / readback_us, "x"}};
}

Figures turn_figures(const Stream& stream) {
  const Kernel add{"add", [](Span<u32> x, Val<u32> amount) { x[global_id()] += amount; }};
  const auto step = record(stream.device(), [&](Stream& s, Buffer<u32> x, Scalar<u32> amount) {
    for (u32 launch = 0; launch < kChainLaunches; ++launch) s.launch(add, threads(1), x, amount);
  });
  const Buffer<u32> x = stream.upload({0U});
  const double read_us = median_us(kSmallRuns, [&] { require_result(stream.read_value(x) == 0, "a read"); });
  u32 amount = 0;
  u32 total = 0;
  const auto turn = [&] {
    stream.replay(step, x, ++amount);
    total += amount * kChainLaunches;
    require_result(stream.read_value(x) == total, "a replay");
  };
  const double turn_us = median_us(kSmallRuns, turn);
  const u64 bytes_before = stream.device().stats().bytes_sent;
  turn();
  std::byte ping[2]{};
  return {{"read", read_us, "us"},
          {"replay_and_read", turn_us, "us"},
          {"bare_round_trip", bare_socket_us(kSmallRuns, {ping, 1}, {ping + 1, 1}), "us"},
          {"sent_each_turn", static_cast<double>(stream.device().stats().bytes_sent - bytes_before), "bytes"}};
}

}  // namespace

Figures run_remote(const Device& device) {
  if (device.stats().messages_sent == 0) {
    throw Error(ErrorCode::invalid_argument,
                "bench remote: expected a device such as tcp://127.0.0.1:PORT, received " + device.info().name);
  }
  const Stream stream = device.new_stream();
  Figures figures = bulk_figures(stream);
  for (Figure& figure : turn_figures(stream)) figures.push_back(std::move(figure));
  return figures;
}

}  // namespace reprise::cli
