#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "remote/transport/address.hpp"
#include "remote/transport/connection.hpp"

namespace reprise::detail::remote {

struct DialOptions {
  /// If empty: `REPRISE_TOKEN`, else the file that a server of this user left for this loopback address.
  std::string token;
  /// Certificates to trust, in PEM. If empty: `REPRISE_CA_FILE`, else the system's.
  std::string ca_file;
  /// For connecting and the handshake together, and from then on `ConnectionOptions::silence_timeout`.
  std::chrono::milliseconds timeout{10'000};
};

/// Connects, agrees on a protocol version and shows the token. The other end is then a fresh worker for
/// `address.device`. Throws `device_lost` for a server that cannot be reached or is full, `unauthorized` for a token or
/// a certificate that fails, and `unsupported` where no version suits both or the device is not lent.
std::unique_ptr<Connection> dial(const ServerAddress& address, const DialOptions& options);

}  // namespace reprise::detail::remote
