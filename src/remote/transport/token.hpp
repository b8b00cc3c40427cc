#pragma once

// The secret that a client shows a server.

#include <optional>
#include <string>

#include "remote/transport/address.hpp"

namespace reprise::detail::remote {

inline constexpr std::size_t kMaxTokenBytes = 1024;

/// `text` without the white space and the byte order mark that editors and shells leave around it.
std::string trimmed_token(std::string_view text);

/// Throws `bad_file` unless the file holds one line of 1 to `kMaxTokenBytes` printable characters.
std::string read_token_file(const std::string& path);

/// A new token for the server that listens at the numeric address `bound`, kept for as long as this lives in a file
/// that only this user can read.
class LocalToken {
 public:
  /// Throws `bad_file`.
  explicit LocalToken(const HostAndPort& bound);
  LocalToken(const LocalToken&) = delete;
  LocalToken& operator=(const LocalToken&) = delete;
  ~LocalToken();

  [[nodiscard]] const std::string& token() const { return token_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string token_;
  std::string path_;
};

/// The `LocalToken` of the server at `peer`, the numeric address that a socket is connected to. Nothing unless that is
/// a loopback address, so that the token never leaves this machine, whatever a name resolves to.
std::optional<std::string> find_local_token(const HostAndPort& peer);

}  // namespace reprise::detail::remote
