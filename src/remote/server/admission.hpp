#pragma once

// Decides whom the supervisor lets in.

#include "remote/server/serve.hpp"
#include "remote/transport/handshake.hpp"

namespace reprise::detail::remote {

/// As in `cuda` or `cuda:1`. Never another server, which would let a client make this one connect elsewhere.
bool is_local_device_name(std::string_view name);

class Admission {
 public:
  Admission(const ServerSettings& settings, std::string token) : settings_(settings), token_(std::move(token)) {}

  [[nodiscard]] Answer answer(const std::optional<Hello>& hello, bool is_encrypted) const;
  /// Says nothing of the server's devices or load to a client without the token.
  [[nodiscard]] Answer answer(const std::optional<Login>& login, std::size_t connections) const;

 private:
  const ServerSettings& settings_;
  std::string token_;
};

}  // namespace reprise::detail::remote
