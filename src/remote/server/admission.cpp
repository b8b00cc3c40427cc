#include "remote/server/admission.hpp"

#include <fmt/core.h>

#include "remote/transport/connection.hpp"
#include "remote/transport/crypto.hpp"

namespace reprise::detail::remote {
namespace {

std::string with_index(const std::string& device) {
  return device.find(':') == std::string::npos ? device + ":0" : device;
}

}  // namespace

bool is_local_device_name(std::string_view name) {
  return name.size() <= 64 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_:") == std::string_view::npos;
}

Answer Admission::answer(const std::optional<Hello>& hello, bool is_encrypted) const {
  if (!hello) return {Verdict::malformed, "expected the hello of a Reprise client"};
  if (!is_encrypted && !settings_.certificate_file.empty()) {
    return {Verdict::needs_tls, "the server takes only TLS; use tls:// in place of tcp://"};
  }
  const u32 version = std::min(hello->newest_version, kNewestProtocol);
  if (version < std::max(hello->oldest_version, kOldestProtocol)) {
    return {Verdict::no_common_version,
            fmt::format("the server speaks protocol {} to {} and the client {} to {}; upgrade the {}", kOldestProtocol,
                        kNewestProtocol, hello->oldest_version, hello->newest_version,
                        hello->oldest_version > kNewestProtocol ? "server" : "client")};
  }
  return {.version = version};
}

Answer Admission::answer(const std::optional<Login>& login, std::size_t connections) const {
  if (!login) return {Verdict::malformed, "expected the login of a Reprise client"};
  if (!are_equal_secrets(login->token, token_)) {
    return {Verdict::wrong_token,
            fmt::format("the server wants its token, and was shown {}; set REPRISE_TOKEN or DeviceOptions::token",
                        login->token.empty() ? "none" : "another")};
  }
  const std::string& lent = settings_.terms.device;
  if (!is_local_device_name(login->device)) {
    return {Verdict::device_not_lent, "expected one of the server's own devices after the port, as in /cuda:0"};
  }
  if (!lent.empty() && !login->device.empty() && with_index(login->device) != with_index(lent)) {
    return {Verdict::device_not_lent, fmt::format("the server lends only {}, not {}", lent, login->device)};
  }
  if (connections >= settings_.max_connections) {
    return {Verdict::full, fmt::format("the server is full: its --max-connections is {}", settings_.max_connections)};
  }
  return {.silence_timeout = settings_.silence_timeout,
          .max_message_bytes = static_cast<u32>(ConnectionOptions().max_message_bytes)};
}

}  // namespace reprise::detail::remote
