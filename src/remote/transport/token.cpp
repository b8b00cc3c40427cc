#include "remote/transport/token.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/whole_file.hpp"
#include "remote/transport/crypto.hpp"

namespace reprise::detail::remote {
namespace {

namespace fs = std::filesystem;

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Not XDG_RUNTIME_DIR, which a login sets and a service or a job of the same user does not.
fs::path token_folder() {
  if (fs::path folder = variable("REPRISE_TOKEN_DIR"); !folder.empty()) return folder;
  if (const fs::path state = variable("XDG_STATE_HOME"); state.is_absolute()) return state / "reprise" / "tokens";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".local" / "state" / "reprise" / "tokens";
  return fmt::format("/tmp/reprise-tokens-{}", geteuid());
}

// Machines may share a home folder, and each has its own loopback.
fs::path token_path(const HostAndPort& bound) {
  utsname machine{};
  uname(&machine);
  return token_folder() / fmt::format("{}-{}-{}", machine.nodename, bound.host, bound.port);
}

bool is_ours(const fs::path& path, mode_t forbidden) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & forbidden) == 0;
}

}  // namespace

std::string trimmed_token(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

std::string read_token_file(const std::string& path) {
  InputFile file(path);
  std::string text(2 * kMaxTokenBytes, '\0');
  text.resize(file.read(std::as_writable_bytes(std::span(text))));
  std::string token = trimmed_token(text);
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  const char* problem = token.empty()                            ? "nothing"
                        : std::ranges::any_of(token, is_control) ? "several lines, or text that is not UTF-8"
                        : token.size() > kMaxTokenBytes          ? "a longer one"
                                                                 : nullptr;
  if (problem == nullptr) return token;
  throw Error(ErrorCode::bad_file, fmt::format("{}: expected a token on one line of at most {} bytes, found {}", path,
                                               kMaxTokenBytes, problem));
}

LocalToken::LocalToken(const HostAndPort& bound) : token_(random_secret()), path_(token_path(bound)) {
  const fs::path folder = token_folder();
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  const bool exists = mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST;
  if (!exists || !is_ours(folder, S_IWGRP | S_IWOTH)) {
    throw Error(ErrorCode::bad_file,
                fmt::format("{}: cannot keep a token there: {}; set REPRISE_TOKEN_DIR or pass --token-file",
                            folder.string(), exists ? "another user can write to it" : system_reason()));
  }
  AtomicFile file(path_, S_IRUSR | S_IWUSR);
  const std::string line = token_ + '\n';
  file.write(std::as_bytes(std::span(line)));
  file.commit();
}

LocalToken::~LocalToken() { unlink(path_.c_str()); }

std::optional<std::string> find_local_token(const HostAndPort& peer) {
  if (!is_loopback(peer.host)) return std::nullopt;
  // A server that listens on every address of a family has this port on that family's loopback too.
  const char* every_address = peer.host.find(':') == std::string::npos ? "0.0.0.0" : "::";
  for (const fs::path& path : {token_path(peer), token_path({every_address, peer.port})}) {
    if (is_ours(path, S_IRWXG | S_IRWXO)) return read_token_file(path);
  }
  return std::nullopt;
}

}  // namespace reprise::detail::remote
