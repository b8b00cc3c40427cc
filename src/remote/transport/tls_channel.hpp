#pragma once

#include <memory>
#include <string>

#include "remote/transport/channel.hpp"

namespace reprise::detail::remote {

/// Makes the client's side of a TLS 1.3 handshake on a connected socket. The server's certificate must lead to one in
/// `ca_file`, or if that is empty to one of the system's, and must name `host`: otherwise this throws `unauthorized`.
/// Other failures are `device_lost`. Each has the bare reason.
std::unique_ptr<Channel> start_tls(Descriptor socket, const std::string& host, const std::string& ca_file,
                                   std::chrono::steady_clock::time_point deadline);

}  // namespace reprise::detail::remote
