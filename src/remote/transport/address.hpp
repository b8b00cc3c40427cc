#pragma once

#include <reprise/types.hpp>

#include <string>
#include <string_view>

namespace reprise::detail::remote {

struct HostAndPort {
  /// A name or a numeric address, without brackets.
  std::string host;
  u16 port = 0;
};

/// `host:port` or `[::1]:port`. Throws `invalid_argument`, naming `call` and `argument`.
HostAndPort parse_host_and_port(std::string_view call, std::string_view argument, std::string_view text);
std::string to_string(const HostAndPort& place);
/// Whether `host` is a numeric address that leads only to this machine. No name is.
bool is_loopback(const std::string& host);

/// `tcp://host:port` or `tls://host:port`, then perhaps `/cuda:0`.
struct ServerAddress {
  bool uses_tls = false;
  HostAndPort place;
  /// Empty for the server's choice.
  std::string device;
};

/// Throws `invalid_argument`.
ServerAddress parse_server_address(std::string_view name);
/// Without the device.
std::string to_string(const ServerAddress& address);

}  // namespace reprise::detail::remote
