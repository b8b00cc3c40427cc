#include "remote/transport/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/errors.hpp"

namespace reprise::detail::remote {
namespace {

std::optional<HostAndPort> split(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    return std::nullopt;
  }
  const auto is_odd = [](char c) { return c <= ' ' || c > '~' || c == '/' || c == '@' || c == '[' || c == ']'; };
  if (host.empty() || std::ranges::any_of(host, is_odd)) return std::nullopt;

  u16 port = 0;
  const char* end = text.data() + text.size();
  const auto [last, error] = std::from_chars(text.data() + colon + 1, end, port);
  if (error != std::errc{} || last != end) return std::nullopt;
  return HostAndPort{std::string(host), port};
}

std::string in_quotes(std::string_view text) { return '"' + std::string(text) + '"'; }

}  // namespace

HostAndPort parse_host_and_port(std::string_view call, std::string_view argument, std::string_view text) {
  if (std::optional<HostAndPort> place = split(text)) return *place;
  throw bad_argument(call, std::string(argument), "HOST:PORT, as in 127.0.0.1:7411 or [::1]:7411", in_quotes(text));
}

std::string to_string(const HostAndPort& place) {
  const bool needs_brackets = place.host.find(':') != std::string::npos;
  return (needs_brackets ? '[' + place.host + ']' : place.host) + ':' + std::to_string(place.port);
}

bool is_loopback(const std::string& host) {
  if (in_addr four{}; inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET;
  in6_addr six{};
  return inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

ServerAddress parse_server_address(std::string_view name) {
  const bool uses_tls = name.starts_with("tls://");
  if (uses_tls || name.starts_with("tcp://")) {
    const std::string_view rest = name.substr(std::string_view("tcp://").size());
    const std::size_t slash = rest.find('/');
    const std::optional<HostAndPort> place = split(rest.substr(0, slash));
    if (place && place->port != 0) {
      return {uses_tls, *place, slash == std::string_view::npos ? "" : std::string(rest.substr(slash + 1))};
    }
  }
  throw bad_argument("Device::open", "name", "tcp://HOST:PORT or tls://HOST:PORT, with an optional /DEVICE",
                     in_quotes(name));
}

std::string to_string(const ServerAddress& address) {
  return (address.uses_tls ? "tls://" : "tcp://") + to_string(address.place);
}

}  // namespace reprise::detail::remote
