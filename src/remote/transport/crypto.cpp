#include "remote/transport/crypto.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <reprise/error.hpp>

#include "base/descriptor.hpp"

namespace reprise::detail::remote {
namespace {

void require_success(int result) {
  if (result != 1) throw Error(ErrorCode::unsupported, "OpenSSL failed: " + openssl_reason());
}

EVP_MD_CTX* new_digest_context() {
  start_openssl();
  return EVP_MD_CTX_new();
}

}  // namespace

void start_openssl() { require_success(OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr)); }

std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return system_reason(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "an unknown error" : reason;
}

Sha256::Sha256() : context_(new_digest_context(), &EVP_MD_CTX_free) {
  require_success(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0);
}

Sha256& Sha256::add(std::span<const std::byte> bytes) {
  require_success(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  return *this;
}

Digest Sha256::finish() {
  Digest digest{};
  require_success(EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr));
  return digest;
}

bool are_equal_secrets(std::string_view first, std::string_view second) {
  const auto digest = [](std::string_view text) { return Sha256().add(std::as_bytes(std::span(text))).finish(); };
  return CRYPTO_memcmp(digest(first).data(), digest(second).data(), sizeof(Digest)) == 0;
}

std::string random_secret() {
  start_openssl();
  std::array<unsigned char, 32> bytes{};
  require_success(RAND_priv_bytes(bytes.data(), bytes.size()));
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

}  // namespace reprise::detail::remote
