#include "cli/serve_command.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <ctime>

#include "cli/output.hpp"
#include "cli/text.hpp"
#include "remote/server/serve.hpp"

namespace reprise::cli {
namespace {

using detail::remote::ServerSettings;
using Seconds = std::chrono::duration<f64>;

void log(const std::string& line) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%FT%TZ", gmtime_r(&now, &parts));
  std::fprintf(stderr, "%s %s\n", stamp.data(), printable(line).c_str());
}

void announce(const std::string& address) {
  Output output;
  output.write(fmt::format("listening on {}\n", address));
  output.finish();
}

void read_time(const Flags& given, const char* name, f64 least, std::chrono::milliseconds& time) {
  constexpr f64 kDay = 86400;
  if (const auto seconds = given.number(name, least, kDay, fmt::format("seconds from {} to {}", least, kDay))) {
    time = std::chrono::ceil<std::chrono::milliseconds>(Seconds(*seconds));
  }
}

// Nobody means `--max-memory 8` as eight bytes.
void read_size(const Flags& given, const char* name, u64& size_bytes) {
  if (!given.has(name)) return;
  size_bytes = *given.bytes(name);
  if (size_bytes < u64{1} << 20U) refuse_flag(name, "a size of at least 1M", *given.text(name));
}

ServerSettings settings_of(const Flags& given) {
  ServerSettings settings;
  settings.listen = given.text("--listen").value_or(settings.listen);
  settings.token_file = given.text("--token-file").value_or("");
  settings.allows_plain_text = given.either("--no-tls", "--cert").value_or(false);
  if (given.has("--cert") || given.has("--key")) {
    settings.certificate_file = given.required_text("--cert");
    settings.key_file = given.required_text("--key");
  }
  detail::remote::WorkerTerms& terms = settings.terms;
  terms.device = given.text("--device").value_or("");
  terms.trusts_client = given.has("--trust-clients");
  terms.max_queued_commands = given.whole("--max-queued", 1, 1U << 20U).value_or(terms.max_queued_commands);
  settings.max_connections = given.whole("--max-connections", 1, 1U << 16U).value_or(settings.max_connections);
  read_size(given, "--max-memory", terms.memory_limit_bytes);
  read_size(given, "--max-host-memory", settings.max_worker_bytes);
  read_size(given, "--cache-size", terms.cache_bytes);
  read_time(given, "--deadline", 0, settings.deadline);
  read_time(given, "--timeout", 0.1, settings.silence_timeout);
  read_time(given, "--handshake-timeout", 0.1, settings.handshake_timeout);
  read_time(given, "--drain-timeout", 0, settings.drain_timeout);
  return settings;
}

}  // namespace

std::vector<Flag> serve_flags() {
  const ServerSettings usual;
  const auto help = [](const char* text, const auto& value) { return fmt::format("{} (default: {})", text, value); };
  const auto time = [&](const char* name, const char* text, Seconds value) {
    return Flag{name, "SECONDS", help(text, value.count())};
  };
  return {
      {"--listen", "HOST:PORT", help("Port 0 picks one", usual.listen)},
      {"--device", "D", help("Lend only this one", "REPRISE_DEVICE, else any")},
      {"--token-file", "FILE", help("Holds the token that clients must show", "a new one")},
      {"--cert", "FILE", "Take only TLS, with this chain of certificates in PEM"},
      {"--key", "FILE", "The certificate's private key in PEM"},
      {"--no-tls", "", "Listen beyond loopback without TLS"},
      {"--trust-clients", "", "Honour Bounds::off"},
      {"--max-connections", "N", help("Clients at one time", usual.max_connections)},
      {"--max-memory", "SIZE", help("Device memory for each client, as in 8G", "all")},
      {"--max-host-memory", "SIZE", help("Kill a worker that holds more of the host's", "no limit")},
      {"--cache-size", "SIZE",
       help("Each client's kernels and recordings", fmt::format("{}M", usual.terms.cache_bytes >> 20U))},
      {"--max-queued", "N", help("Each client's unfinished commands", usual.terms.max_queued_commands)},
      time("--deadline", "Kill a worker whose launch takes longer; 0 for never", usual.deadline),
      time("--timeout", "Drop a client that is silent for this long", usual.silence_timeout),
      time("--handshake-timeout", "Time to show the token", usual.handshake_timeout),
      time("--drain-timeout", "Time that clients may stay after SIGTERM", usual.drain_timeout),
  };
}

void run_serve(const Flags& given) { detail::remote::serve(settings_of(given), {announce, log}); }

}  // namespace reprise::cli
