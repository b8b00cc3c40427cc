#pragma once

// What is taken from OpenSSL's libcrypto.

#include <array>
#include <memory>
#include <span>
#include <string>

struct evp_md_ctx_st;

namespace reprise::detail::remote {

/// Call before any other use of OpenSSL, which would otherwise tear itself down at exit under threads that still use
/// it.
void start_openssl();

/// Takes this thread's errors from OpenSSL's queue, and gives the first.
std::string openssl_reason();

using Digest = std::array<std::byte, 32>;

class Sha256 {
 public:
  Sha256();
  Sha256& add(std::span<const std::byte> bytes);
  Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// In a time that tells nothing of where the two differ, or of their lengths.
bool are_equal_secrets(std::string_view first, std::string_view second);

/// 256 bits that nobody can guess, in hexadecimal.
std::string random_secret();

}  // namespace reprise::detail::remote
