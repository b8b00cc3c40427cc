#include "remote/transport/tls_channel.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <reprise/error.hpp>

#include <mutex>
#include <optional>

#include "remote/transport/crypto.hpp"

namespace reprise::detail::remote {
namespace {

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void require(bool succeeded) {
  if (!succeeded) throw Error(ErrorCode::device_lost, "cannot set up TLS: " + openssl_reason());
}

Owned<SSL_CTX> context_trusting(const std::string& ca_file) {
  start_openssl();
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), &SSL_CTX_free);
  require(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION) == 1);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context.get(), 1);
  if (ca_file.empty()) {
    require(SSL_CTX_set_default_verify_paths(context.get()) == 1);
  } else if (SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
    throw Error(ErrorCode::bad_file, fmt::format("{}: expected certificates in PEM: {}", ca_file, openssl_reason()));
  }
  return context;
}

class TlsChannel final : public Channel {
 public:
  TlsChannel(Descriptor socket, SSL_CTX& context, const std::string& host)
      : Channel(std::move(socket)),
        method_(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "reprise"), &BIO_meth_free),
        session_(SSL_new(&context), &SSL_free) {
    require(method_ && session_);
    // OpenSSL's own socket BIO would raise SIGPIPE in the user's process.
    BIO_meth_set_read_ex(method_.get(), &read_socket);
    BIO_meth_set_write_ex(method_.get(), &write_socket);
    BIO_meth_set_ctrl(method_.get(),
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    BIO* bio = BIO_new(method_.get());
    require(bio != nullptr);
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(session_.get(), bio, bio);

    X509_VERIFY_PARAM* checks = SSL_get0_param(session_.get());
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) != 1) {
      require(X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) == 1 &&
              SSL_set_tlsext_host_name(session_.get(), host.c_str()) == 1);
    }
  }

  void shake_hands(std::chrono::steady_clock::time_point deadline) {
    for (;;) {
      ERR_clear_error();
      const int result = SSL_connect(session_.get());
      if (result == 1) return;
      if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
        ERR_clear_error();
        throw Error(ErrorCode::unauthorized,
                    fmt::format("its certificate is not accepted: {}; REPRISE_CA_FILE names the certificates to trust",
                                X509_verify_cert_error_string(verdict)));
      }
      if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER) {
        ERR_clear_error();
        throw Error(ErrorCode::device_lost, "it does not speak TLS; a server without --cert is reached by tcp://");
      }
      const short events = events_after(result);
      const auto now = std::chrono::steady_clock::now();
      if (now >= deadline) throw Error(ErrorCode::device_lost, "it did not finish the TLS handshake in time");
      wait(events, deadline - now);
    }
  }

  Progress read(std::span<std::byte> into) override {
    return attempt([&](std::size_t& count) { return SSL_read_ex(session_.get(), into.data(), into.size(), &count); });
  }

  Progress write(std::span<const std::byte> first, std::span<const std::byte> second) override {
    const std::span<const std::byte> from = first.empty() ? second : first;
    return attempt([&](std::size_t& count) { return SSL_write_ex(session_.get(), from.data(), from.size(), &count); });
  }

 private:
  Progress attempt(const auto& call) {
    const std::lock_guard lock(mutex_);
    ERR_clear_error();
    std::size_t count = 0;
    const int result = call(count);
    return result == 1 ? Progress{.bytes = count} : Progress{.events = events_after(result)};
  }

  short events_after(int result) {
    const int error = SSL_get_error(session_.get(), result);
    if (error == SSL_ERROR_WANT_READ) return POLLIN;
    if (error == SSL_ERROR_WANT_WRITE) return POLLOUT;
    const std::string reason = error == SSL_ERROR_ZERO_RETURN ? "it hung up" : "TLS failed: " + openssl_reason();
    throw socket_error_.value_or(Error(ErrorCode::device_lost, reason));
  }

  // No exception may cross OpenSSL's frames.
  static int use_socket(BIO* bio, int direction, std::size_t* count, const auto& call) noexcept {
    auto& channel = *static_cast<TlsChannel*>(BIO_get_data(bio));
    BIO_clear_retry_flags(bio);
    *count = 0;
    try {
      *count = call(channel).bytes;
      if (*count == 0) BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    } catch (const Error& error) {
      channel.socket_error_ = error;
    }
    return *count > 0 ? 1 : 0;
  }

  static int read_socket(BIO* bio, char* data, std::size_t size, std::size_t* count) {
    return use_socket(bio, BIO_FLAGS_READ, count, [&](Channel& channel) {
      return channel.Channel::read(std::as_writable_bytes(std::span(data, size)));
    });
  }

  static int write_socket(BIO* bio, const char* data, std::size_t size, std::size_t* count) {
    return use_socket(bio, BIO_FLAGS_WRITE, count, [&](Channel& channel) {
      return channel.Channel::write(std::as_bytes(std::span(data, size)), {});
    });
  }

  Owned<BIO_METHOD> method_;

  // A session takes one call at a time, and none of them waits.
  std::mutex mutex_;
  Owned<SSL> session_;
  std::optional<Error> socket_error_;
};

}  // namespace

std::unique_ptr<Channel> start_tls(Descriptor socket, const std::string& host, const std::string& ca_file,
                                   std::chrono::steady_clock::time_point deadline) {
  auto channel = std::make_unique<TlsChannel>(std::move(socket), *context_trusting(ca_file), host);
  channel->shake_hands(deadline);
  return channel;
}

}  // namespace reprise::detail::remote
