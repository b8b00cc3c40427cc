#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/backend.hpp"

namespace reprise::detail::remote {

class Connection;

/// Whether `name` is meant for a server, well formed or not.
inline bool names_a_server(std::string_view name) { return name.find("://") != std::string_view::npos; }

/// Connects to the server that `name` gives, and opens its device. Throws what `Device::open` does.
std::unique_ptr<Backend> open(std::string_view name, const DeviceOptions& options);

/// The same on a connection to a fresh worker. `server` is as in `tcp://host:port`.
std::unique_ptr<Backend> open(std::unique_ptr<Connection> connection, const std::string& server,
                              const DeviceOptions& options);

}  // namespace reprise::detail::remote
