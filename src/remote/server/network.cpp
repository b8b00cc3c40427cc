#include "remote/server/network.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/read.hpp>
#include <asio/signal_set.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <optional>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "remote/transport/channel.hpp"
#include "remote/transport/crypto.hpp"

namespace reprise::detail::remote {
namespace {

using asio::ip::tcp;
// One type for every handler, as Asio's templates are compiled again for each.
using Transferred = std::function<void(const std::error_code&, std::size_t)>;

constexpr unsigned char kTlsHandshakeRecord = 22;
constexpr std::size_t kRelayBytes = kibibytes(64);

std::string failure_of(const std::error_code& error) {
  const bool has_hung_up = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
  return !error ? "" : has_hung_up ? "it hung up" : error.message();
}

HostAndPort place_of(const tcp::endpoint& endpoint) { return {endpoint.address().to_string(), endpoint.port()}; }

class AsioPeer final : public Peer, public std::enable_shared_from_this<AsioPeer> {
 public:
  AsioPeer(tcp::socket socket, asio::ssl::context* tls_context)
      : socket_(std::move(socket)), tls_context_(tls_context), worker_(socket_.get_executor()) {
    // A peer that is gone already fails its first read.
    std::error_code ignored;
    address_ = to_string(place_of(socket_.remote_endpoint(ignored)));
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
  }

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_encrypted() const override { return tls_.has_value(); }

  void negotiate(Done done) override {
    socket_.async_receive(asio::buffer(&first_byte_, 1), tcp::socket::message_peek,
                          then([this, done = std::move(done)](const std::string& failure) {
                            if (!failure.empty() || tls_context_ == nullptr || first_byte_ != kTlsHandshakeRecord) {
                              return done(failure);
                            }
                            tls_.emplace(socket_, *tls_context_);
                            tls_->async_handshake(
                                asio::ssl::stream_base::server,
                                [next = then(done)](const std::error_code& error) { next(error, 0); });
                          }));
  }

  void read(std::span<std::byte> into, Done done) override {
    const asio::mutable_buffer buffer(into.data(), into.size());
    tls_ ? asio::async_read(*tls_, buffer, then(std::move(done)))
         : asio::async_read(socket_, buffer, then(std::move(done)));
  }

  void write(std::span<const std::byte> bytes, Done done) override {
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    tls_ ? asio::async_write(*tls_, buffer, then(std::move(done)))
         : asio::async_write(socket_, buffer, then(std::move(done)));
  }

  Descriptor hand_over() override {
    if (!tls_) return Descriptor(socket_.release());
    auto [ours, theirs] = socket_pair();
    worker_.assign({}, ours.get());
    ours.release();
    inbound_.resize(kRelayBytes);
    outbound_.resize(kRelayBytes);
    relay_in();
    relay_out();
    return std::move(theirs);
  }

  void close() override {
    std::error_code ignored;
    std::ignore = socket_.close(ignored);
    std::ignore = worker_.close(ignored);
  }

 private:
  Transferred then(Done done) {
    return [self = shared_from_this(), done = std::move(done)](const std::error_code& error, std::size_t) {
      done(failure_of(error));
    };
  }

  /// Calls `relay` with the number of bytes that were read, or else ends both sides.
  Transferred on_read(std::function<void(std::size_t)> relay) {
    return [self = shared_from_this(), relay = std::move(relay)](const std::error_code& error, std::size_t count) {
      error ? self->close() : relay(count);
    };
  }

  // Each direction reads again only when it has written, which passes back pressure on.
  void relay_in() {
    tls_->async_read_some(asio::buffer(inbound_), on_read([this](std::size_t count) {
                            // If the worker is gone, the other direction still has its goodbye to deliver.
                            asio::async_write(worker_, asio::const_buffer(inbound_.data(), count),
                                              then([this](const std::string& failure) {
                                                if (failure.empty()) relay_in();
                                              }));
                          }));
  }

  void relay_out() {
    worker_.async_read_some(asio::buffer(outbound_), on_read([this](std::size_t count) {
                              write(std::span(outbound_).first(count),
                                    [this](const std::string& failure) { failure.empty() ? relay_out() : close(); });
                            }));
  }

  tcp::socket socket_;
  std::string address_;
  unsigned char first_byte_ = 0;
  asio::ssl::context* tls_context_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;

  asio::local::stream_protocol::socket worker_;
  std::vector<std::byte> inbound_;
  std::vector<std::byte> outbound_;
};

}  // namespace

class Network::State {
 public:
  void accept() {
    acceptor.async_accept([this](const std::error_code& error, tcp::socket socket) {
      if (!acceptor.is_open()) return;
      // Out of descriptors, say. The connection waits in the backlog, and trying again at once would spin.
      if (error) return after(std::chrono::milliseconds(50), [this] { accept(); });
      accept();
      events.on_peer(std::make_shared<AsioPeer>(std::move(socket), tls ? &*tls : nullptr));
    });
  }

  void await_signal() {
    signals.async_wait([this](const std::error_code& error, int signal) {
      if (error) return;
      await_signal();
      signal == SIGCHLD ? events.on_child_signal() : events.on_stop_signal();
    });
  }

  void after(std::chrono::milliseconds delay, std::function<void()> call) {
    const auto timer = std::make_shared<asio::steady_timer>(loop, delay);
    timer->async_wait([timer, call = std::move(call)](const std::error_code&) { call(); });
  }

  std::optional<asio::ssl::context> tls;
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop};
  asio::signal_set signals{loop};
  Events events;
};

Network::Network() : state_(std::make_unique<State>()) {}
Network::~Network() = default;

void Network::use_tls(const std::string& certificate_file, const std::string& key_file) {
  start_openssl();
  SSL_CTX* context = state_->tls.emplace(asio::ssl::context::tls_server).native_handle();
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_num_tickets(context, 0);
  // OpenSSL would otherwise ask the terminal for a key's password, and a service has none.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  const auto require = [](bool succeeded, const std::string& path, const char* expected) {
    if (!succeeded)
      throw Error(ErrorCode::bad_file, fmt::format("{}: expected {}: {}", path, expected, openssl_reason()));
  };
  require(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) == 1, certificate_file,
          "a chain of certificates in PEM");
  require(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context) == 1,
          key_file, "the certificate's private key in PEM, with no password");
}

HostAndPort Network::resolve(const HostAndPort& place) {
  std::error_code error;
  const auto found = tcp::resolver(state_->loop)
                         .resolve(place.host, std::to_string(place.port), tcp::resolver::numeric_service, error);
  if (error || found.empty()) {
    throw bad_argument("serve", "--listen", "an address of this machine",
                       fmt::format("\"{}\" ({})", place.host, error.message()));
  }
  return place_of(found.begin()->endpoint());
}

HostAndPort Network::listen(const HostAndPort& place, Events events) {
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    const tcp::endpoint endpoint(asio::ip::make_address(place.host), place.port);
    acceptor.open(endpoint.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen();
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::invalid_state,
                fmt::format("serve: cannot listen on {}: {}", to_string(place), error.code().message()));
  }
  state_->events = std::move(events);
  for (const int signal : {SIGTERM, SIGINT, SIGCHLD}) state_->signals.add(signal);
  state_->accept();
  state_->await_signal();
  return place_of(acceptor.local_endpoint());
}

void Network::stop_listening() { state_->acceptor.close(); }

void Network::after(std::chrono::milliseconds delay, std::function<void()> call) {
  state_->after(delay, std::move(call));
}

void Network::run() { state_->loop.run(); }
void Network::stop() { state_->loop.stop(); }

}  // namespace reprise::detail::remote
