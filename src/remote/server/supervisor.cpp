// Takes connections through the handshake, gives each a worker, and ends the workers that pass a limit.

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdlib>
#include <map>

#include "base/errors.hpp"
#include "remote/server/admission.hpp"
#include "remote/server/network.hpp"
#include "remote/server/serve.hpp"
#include "remote/server/worker_process.hpp"
#include "remote/transport/channel.hpp"
#include "remote/transport/token.hpp"

namespace reprise::detail::remote {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Past this the oldest is dropped, so that those who say nothing cannot keep out a client that is prompt.
constexpr std::size_t kMaxHandshakes = 256;
constexpr auto kRoundInterval = 50ms;
/// For a worker to say goodbye before it is killed, and for the relay to deliver that.
constexpr auto kGrace = 1s;
/// A client that closes and opens again at once should not find its old worker in its way.
constexpr auto kTimeToLeave = 250ms;
constexpr std::size_t kShortTokenBytes = 16;
constexpr const char* kShuttingDown = "the server is shutting down";

/// A connection that has no worker yet.
struct Caller {
  u64 number = 0;
  std::shared_ptr<Peer> peer;
  Clock::time_point deadline;
  FrameHeader header;
  std::vector<std::byte> bytes;
  /// It has shown the token, and counts against the limit on connections.
  bool is_admitted = false;
};
using CallerPtr = std::shared_ptr<Caller>;

struct Session {
  std::shared_ptr<Peer> peer;
  std::unique_ptr<WorkerProcess> worker;
  std::optional<Clock::time_point> kill_at;
};

/// In place of the worker that would have had `socket`.
void say_goodbye(Descriptor socket, std::string_view reason) {
  std::vector<std::byte> frame;
  append_frame(frame, FrameKind::goodbye, std::as_bytes(std::span(reason)));
  send(socket.get(), frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

class Supervisor {
 public:
  Supervisor(const ServerSettings& settings, const ServerOutput& output) : settings_(settings), output_(output) {}

  void run() {
    const HostAndPort bound = listen();
    if (settings_.token_file.empty()) {
      output_.log("the token is in " + local_token_.emplace(bound).path());
    }
    admission_.emplace(settings_, local_token_ ? local_token_->token() : given_token());
    output_.on_listening(to_string(bound));
    network_.run();
    output_.log("stopped");
  }

 private:
  // ---- Starting.

  HostAndPort listen() {
    const HostAndPort place = network_.resolve(parse_host_and_port("serve", "--listen", settings_.listen));
    if (!settings_.certificate_file.empty()) {
      network_.use_tls(settings_.certificate_file, settings_.key_file);
    } else if (!is_loopback(place.host) && !settings_.allows_plain_text) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("serve: {} is not a loopback address, and without TLS the network would see the token and "
                      "all data; pass --cert and --key, or --no-tls to accept that",
                      place.host));
    }
    if (!settings_.terms.device.empty()) WorkerProcess::probe(settings_.terms.device);
    return network_.listen(place, {.on_peer = [this](std::shared_ptr<Peer> peer) { greet(std::move(peer)); },
                                   .on_stop_signal = [this] { drain(); },
                                   .on_child_signal = [this] { collect_ended(); }});
  }

  std::string given_token() const {
    std::string token = read_token_file(settings_.token_file);
    if (struct stat status{}; stat(settings_.token_file.c_str(), &status) == 0 && (status.st_mode & S_IROTH) != 0) {
      output_.log(fmt::format("warning: every user may read {}", settings_.token_file));
    }
    if (token.size() < kShortTokenBytes) {
      output_.log(fmt::format("warning: a token of under {} characters may be guessed", kShortTokenBytes));
    }
    return token;
  }

  void log(u64 number, const Peer& peer, std::string_view text) const {
    output_.log(fmt::format("#{} {} {}", number, peer.address(), text));
  }

  // ---- The handshake.

  void greet(std::shared_ptr<Peer> peer) {
    if (callers_.size() >= kMaxHandshakes) drop(callers_.begin()->second, "too many handshakes are under way");
    const auto caller = std::make_shared<Caller>(Caller{
        .number = ++last_number_, .peer = std::move(peer), .deadline = Clock::now() + settings_.handshake_timeout});
    callers_[caller->number] = caller;
    keep_watch();
    caller->peer->negotiate(then(caller, [=, this] { read_frame(caller, [=, this] { on_hello(caller); }); }));
  }

  Peer::Done then(const CallerPtr& caller, std::function<void()> next) {
    return [this, caller, next = std::move(next)](const std::string& failure) {
      if (!callers_.contains(caller->number)) return;
      failure.empty() ? next() : drop(caller, failure);
    };
  }

  void drop(CallerPtr caller, std::string_view reason) {
    log(caller->number, *caller->peer, fmt::format("refused: {}", reason));
    caller->peer->close();
    callers_.erase(caller->number);
  }

  /// What is no frame of the handshake reads as an empty message, which is malformed.
  void read_frame(const CallerPtr& caller, const std::function<void()>& next) {
    caller->peer->read(std::as_writable_bytes(std::span(&caller->header, 1)), then(caller, [=, this] {
                         caller->bytes.resize(begins_handshake(caller->header) ? caller->header.message_bytes : 0);
                         caller->peer->read(caller->bytes, then(caller, next));
                       }));
  }

  void reply(const CallerPtr& caller, const Answer& answer, std::function<void()> if_accepted) {
    if (answer.verdict != Verdict::accepted) if_accepted = [=, this] { drop(caller, answer.reason); };
    caller->bytes = frame_of(answer);
    caller->peer->write(caller->bytes, then(caller, std::move(if_accepted)));
  }

  void on_hello(const CallerPtr& caller) {
    reply(caller, admission_->answer(decode_hello(caller->bytes), caller->peer->is_encrypted()),
          [=, this] { read_frame(caller, [=, this] { on_login(caller, true); }); });
  }

  void on_login(const CallerPtr& caller, bool may_wait) {
    const std::optional<Login> login = decode_login(caller->bytes);
    const auto admitted = std::ranges::count_if(callers_, [](const auto& entry) { return entry.second->is_admitted; });
    const Answer answer = admission_->answer(login, sessions_.size() + static_cast<std::size_t>(admitted));
    if (answer.verdict == Verdict::full && may_wait) {
      return network_.after(kTimeToLeave, std::bind_front(then(caller, [=, this] { on_login(caller, false); }), ""));
    }
    caller->is_admitted = answer.verdict == Verdict::accepted;
    reply(caller, answer, [=, this] { start_worker(caller, *login); });
  }

  void start_worker(const CallerPtr& caller, const Login& login) {
    WorkerTerms terms = settings_.terms;
    if (!login.device.empty()) terms.device = login.device;
    WorkerProcess::Client client{{}, settings_.silence_timeout, login.silence_timeout};
    try {
      client.socket = caller->peer->hand_over();
      auto worker = std::make_unique<WorkerProcess>(terms, client);
      log(caller->number, *caller->peer,
          fmt::format("accepted{}: worker {} on {}", caller->peer->is_encrypted() ? " over TLS" : "", worker->id(),
                      terms.device.empty() ? "the best device" : terms.device));
      sessions_[caller->number] = {caller->peer, std::move(worker)};
    } catch (const std::exception& error) {
      log(caller->number, *caller->peer, fmt::format("refused: {}", error.what()));
      client.socket ? say_goodbye(std::move(client.socket), error.what()) : caller->peer->close();
    }
    callers_.erase(caller->number);
  }

  // ---- Watching.

  void keep_watch() {
    if (std::exchange(is_watching_, true)) return;
    network_.after(kRoundInterval, [this] {
      is_watching_ = false;
      make_round();
      if (!callers_.empty() || !sessions_.empty()) keep_watch();
    });
  }

  void make_round() {
    const Clock::time_point now = Clock::now();
    while (!callers_.empty() && callers_.begin()->second->deadline <= now) {
      drop(callers_.begin()->second, "no handshake within " + in_seconds(settings_.handshake_timeout));
    }
    for (auto& [number, session] : sessions_) {
      log_warning(number, session);
      if (session.kill_at) {
        if (*session.kill_at <= now) session.worker->kill();
      } else if (const std::string reason = limit_passed_by(*session.worker); !reason.empty()) {
        stop(number, session, reason);
      }
    }
  }

  void log_warning(u64 number, const Session& session) const {
    if (const auto warning = session.worker->take_warning()) log(number, *session.peer, "warning: " + *warning);
  }

  [[nodiscard]] std::string limit_passed_by(const WorkerProcess& worker) const {
    if (settings_.deadline > 0s && worker.busy_time() > settings_.deadline) {
      return fmt::format("a launch, replay or compile passed the server's deadline of {}",
                         in_seconds(settings_.deadline));
    }
    if (settings_.max_worker_bytes > 0 && worker.resident_bytes() > settings_.max_worker_bytes) {
      return fmt::format("the worker passed the server's limit of {} bytes of host memory", settings_.max_worker_bytes);
    }
    return {};
  }

  void stop(u64 number, Session& session, const std::string& reason) {
    if (session.kill_at) return;
    log(number, *session.peer, "stopping its worker: " + reason);
    session.worker->stop(reason);
    session.kill_at = Clock::now() + kGrace;
  }

  void collect_ended() {
    std::erase_if(sessions_, [this](const auto& entry) {
      const auto& [number, session] = entry;
      const std::optional<std::string> ending = session.worker->ending();
      if (!ending) return false;
      log_warning(number, session);
      log(number, *session.peer, "ended: " + *ending);
      // A relay ends by itself, unless its client has stopped reading.
      network_.after(kGrace, [relay = std::weak_ptr(session.peer)] {
        if (const auto peer = relay.lock()) peer->close();
      });
      return true;
    });
    stop_if_drained();
  }

  // ---- Draining.

  void drain() {
    if (std::exchange(is_draining_, true)) return stop_all();
    // Before the port is free, when a successor could write a file of the same name.
    local_token_.reset();
    network_.stop_listening();
    while (!callers_.empty()) drop(callers_.begin()->second, kShuttingDown);
    output_.log(fmt::format("draining: {} connections have {} to finish", sessions_.size(),
                            in_seconds(settings_.drain_timeout)));
    network_.after(settings_.drain_timeout, [this] { stop_all(); });
    stop_if_drained();
  }

  void stop_all() {
    for (auto& [number, session] : sessions_) stop(number, session, kShuttingDown);
  }

  void stop_if_drained() {
    // After one more round, in which relays pass on their workers' goodbyes.
    if (is_draining_ && sessions_.empty()) network_.after(kRoundInterval, [this] { network_.stop(); });
  }

  const ServerSettings& settings_;
  const ServerOutput& output_;
  Network network_;
  std::optional<LocalToken> local_token_;
  std::optional<Admission> admission_;

  // By number, which is the order of arrival.
  std::map<u64, CallerPtr> callers_;
  std::map<u64, Session> sessions_;
  u64 last_number_ = 0;
  bool is_watching_ = false;
  bool is_draining_ = false;
};

void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void serve(const ServerSettings& settings, const ServerOutput& output) {
  ServerSettings complete = settings;
  std::string& device = complete.terms.device;
  if (!is_local_device_name(device)) {
    throw bad_argument("serve", "--device", "a device of this machine, as `reprise devices` names it",
                       fmt::format("\"{}\"", device));
  }
  // A shell that is set up for this server's clients names the server itself there.
  const char* preferred = std::getenv("REPRISE_DEVICE");
  if (device.empty() && preferred != nullptr && is_local_device_name(preferred)) device = preferred;
  // A parent that ignores this signal would leave no worker's ending to collect.
  std::signal(SIGCHLD, SIG_DFL);
  allow_many_descriptors();
  Supervisor(complete, output).run();
}

}  // namespace reprise::detail::remote
