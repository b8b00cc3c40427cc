#include "remote/transport/connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "remote/transport/channel.hpp"
#include "remote/transport/frame.hpp"
#include "remote/transport/spin.hpp"

namespace reprise::detail::remote {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxPostedBytes = kibibytes(64);
// Below this a copy costs less than a system call or a TLS record of its own.
constexpr std::size_t kSmallBytes = kibibytes(16);
constexpr int kHeartbeatsInTimeout = 4;
constexpr auto kTimeForGoodbye = 250ms;

}  // namespace

class Connection::State {
 public:
  State(std::unique_ptr<Channel> channel, ConnectionOptions given)
      : options(std::move(given)), channel_(std::move(channel)), heart_([this] { beat(); }) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    close("it was closed");
    heart_.join();
  }

  void send(Bytes message, Bytes payload, bool may_keep) {
    require_at_most("a message", message.size(), options.max_message_bytes);
    require_at_most("a payload", payload.size(), kMaxPayloadBytes);
    const std::lock_guard lock(send_mutex_);
    require_open();
    append_frame(outbox_, FrameKind::message, message, payload.size());
    bytes_sent += sizeof(FrameHeader) + message.size() + payload.size();
    ++messages_sent;
    if (payload.size() <= kSmallBytes) {
      outbox_.insert(outbox_.end(), payload.begin(), payload.end());
      payload = {};
    }
    if (!may_keep || !payload.empty() || outbox_.size() >= kMaxPostedBytes) write_all(payload);
  }

  void flush() {
    const std::lock_guard lock(send_mutex_);
    require_open();
    write_all({});
  }

  std::optional<Frame> receive(Clock::time_point deadline) {
    require_open();
    while (payload_left_ > 0) {
      if (unread_.empty()) refill(Clock::time_point::max());
      const std::size_t skipped = std::min<u64>(payload_left_, unread_.size());
      unread_ = unread_.subspan(skipped);
      payload_left_ -= skipped;
    }
    while (!unread_.empty() || refill(deadline)) {
      const FrameHeader header = read_header();
      const std::size_t words = (header.message_bytes + sizeof(u64) - 1) / sizeof(u64);
      if (message_.size() < words) message_.resize(words);
      const auto message = std::as_writable_bytes(std::span(message_)).first(header.message_bytes);
      read_all(message);
      if (header.kind == FrameKind::heartbeat) continue;
      if (header.kind == FrameKind::goodbye) fail({reinterpret_cast<const char*>(message.data()), message.size()});
      payload_left_ = header.payload_bytes;
      bytes_received += sizeof(FrameHeader) + message.size() + header.payload_bytes;
      ++messages_received;
      return Frame{message, header.payload_bytes};
    }
    return std::nullopt;
  }

  void read_payload(std::span<std::byte> into) {
    require_open();
    if (into.size() > payload_left_) {
      refuse(fmt::format("expected {} more bytes of payload, received {}", into.size(), payload_left_));
    }
    payload_left_ -= into.size();
    read_all(into);
  }

  void close(std::string_view reason) noexcept {
    if (!note_failure(reason)) return;
    const Clock::time_point deadline = Clock::now() + kTimeForGoodbye;
    std::unique_lock lock(send_mutex_, std::defer_lock);
    while (!lock.try_lock() && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
    // A goodbye in the middle of a payload would pass for data.
    if (lock && !is_cut_short_) {
      append_frame(outbox_, FrameKind::goodbye, std::as_bytes(std::span(reason.substr(0, kMaxControlBytes))));
      write_until(deadline);
    }
    channel_->shut_down();
  }

  std::optional<Error> failure() const {
    const std::lock_guard lock(failure_mutex_);
    return failure_;
  }

  const ConnectionOptions options;
  std::atomic<u64> bytes_sent{0}, bytes_received{0}, messages_sent{0}, messages_received{0};

 private:
  // ---- Ending.

  /// False if the connection had ended before.
  bool note_failure(std::string_view reason) {
    const std::lock_guard lock(failure_mutex_);
    if (failure_) return false;
    failure_.emplace(ErrorCode::device_lost, fmt::format("the connection to {} has ended: {}", options.peer, reason));
    reason_ = reason;
    has_failed_ = true;
    failed_.notify_all();
    return true;
  }

  void require_open() const {
    if (has_failed_) throw Error(*failure());
  }

  [[noreturn]] void fail(std::string_view reason) {
    if (note_failure(reason)) channel_->shut_down();
    throw Error(*failure());
  }

  [[noreturn]] void refuse(std::string_view reason) {
    close(reason);
    throw Error(*failure());
  }

  [[noreturn]] void fail_for_silence() {
    fail(fmt::format("it was silent for {}", in_seconds(options.silence_timeout)));
  }

  void require_at_most(const char* what, u64 size_bytes, u64 limit_bytes) const {
    if (size_bytes <= limit_bytes) return;
    throw bad_argument(options.peer, what, fmt::format("at most {} bytes", limit_bytes),
                       fmt::format("{} bytes", size_bytes), ErrorCode::too_large);
  }

  // ---- Writing, under `send_mutex_`.

  Channel::Progress write_some(Bytes first, Bytes second) {
    try {
      return channel_->write(first, second);
    } catch (const Error& error) {
      // The peer may have said why it left, and the thread that receives is about to read that.
      std::unique_lock lock(failure_mutex_);
      failed_.wait_for(lock, kTimeForGoodbye, [&] { return failure_.has_value(); });
      lock.unlock();
      fail(error.what());
    }
  }

  // A peer that reads nothing is alive while its bytes still arrive, whether or not a thread here takes them.
  void write_all(Bytes payload) {
    is_cut_short_ = true;
    Clock::time_point stalled_since;
    bool is_moving = true;
    std::pair<u64, int> arrivals;
    for (Bytes head = outbox_; !head.empty() || !payload.empty();) {
      const auto [written, events] = write_some(head, payload);
      const std::size_t from_head = std::min(written, head.size());
      head = head.subspan(from_head);
      payload = payload.subspan(written - from_head);
      if (written > 0) {
        is_moving = true;
        continue;
      }
      const std::pair<u64, int> seen{reads_, channel_->unread_bytes()};
      if (std::exchange(arrivals, seen) != seen || is_moving) stalled_since = Clock::now();
      is_moving = false;
      if (Clock::now() - stalled_since >= options.silence_timeout) fail_for_silence();
      channel_->wait(events, std::chrono::nanoseconds(options.silence_timeout) / 16);
    }
    outbox_.clear();
    is_cut_short_ = false;
  }

  /// Leaves in the outbox what the socket would not take by `deadline`.
  void write_until(Clock::time_point deadline) noexcept {
    try {
      while (!outbox_.empty()) {
        const auto [written, events] = channel_->write(outbox_, {});
        outbox_.erase(outbox_.begin(), outbox_.begin() + static_cast<std::ptrdiff_t>(written));
        if (written == 0 && !channel_->wait(events, deadline - Clock::now())) return;
      }
    } catch (const Error&) {
      // The next call that waits meets the same end of the stream, after any goodbye that is still unread.
      is_cut_short_ = true;
    }
  }

  void beat() {
    const auto interval = std::chrono::nanoseconds(options.peer_silence_timeout) / kHeartbeatsInTimeout;
    while (!channel_->wait(POLLRDHUP, interval)) {
      // Whoever holds the lock is sending, which serves as well.
      const std::unique_lock lock(send_mutex_, std::try_to_lock);
      if (!lock || has_failed_) continue;
      if (outbox_.empty()) append_frame(outbox_, FrameKind::heartbeat, {});
      write_until(Clock::now());
    }
    if (!options.on_end) return;
    std::unique_lock lock(failure_mutex_);
    const std::string reason = failure_ ? reason_ : "it hung up";
    lock.unlock();
    options.on_end(reason);
  }

  // ---- Reading, by one thread at a time.

  /// Zero if `deadline` came first.
  std::size_t read_some(std::span<std::byte> into, Clock::time_point deadline) {
    for (bool has_spun = false;; has_spun = true) {
      // Taken before the attempt, so that a process that was stopped in between does not blame its peer.
      const Clock::time_point now = Clock::now();
      Channel::Progress progress;
      try {
        progress = channel_->read(into);
      } catch (const Error& error) {
        fail(error.what());
      }
      if (progress.bytes > 0) {
        last_heard_ = Clock::now();
        ++reads_;
        return progress.bytes;
      }
      const Clock::time_point lost_at = last_heard_ + options.silence_timeout;
      if (now >= lost_at) fail_for_silence();
      if (now >= deadline) return 0;
      const auto is_ready = [&] { return channel_->wait(progress.events, 0ns); };
      if (!has_spun && spin_until(is_ready, deadline - now)) continue;
      channel_->wait(progress.events, std::min(lost_at, deadline) - now);
    }
  }

  bool refill(Clock::time_point deadline) {
    unread_ = Bytes(inbox_).first(read_some(inbox_, deadline));
    return !unread_.empty();
  }

  void read_all(std::span<std::byte> into) {
    while (!into.empty()) {
      if (unread_.empty() && into.size() >= inbox_.size()) {
        into = into.subspan(read_some(into, Clock::time_point::max()));
        continue;
      }
      if (unread_.empty()) refill(Clock::time_point::max());
      const std::size_t count = std::min(into.size(), unread_.size());
      std::memcpy(into.data(), unread_.data(), count);
      into = into.subspan(count);
      unread_ = unread_.subspan(count);
    }
  }

  FrameHeader read_header() {
    FrameHeader header;
    read_all(std::as_writable_bytes(std::span(&header, 1)));
    const bool is_message = header.kind == FrameKind::message;
    if (!is_message && header.kind != FrameKind::heartbeat && header.kind != FrameKind::goodbye) {
      refuse(fmt::format("a frame is of the unknown kind {}", static_cast<u32>(header.kind)));
    }
    const auto limit = [&](const char* part, u64 size_bytes, u64 most) {
      if (size_bytes > most)
        refuse(fmt::format("expected a {} of at most {} bytes, received {}", part, most, size_bytes));
    };
    limit("message", header.message_bytes, is_message ? options.max_message_bytes : kMaxControlBytes);
    limit("payload", header.payload_bytes, is_message ? kMaxPayloadBytes : 0);
    return header;
  }

  const std::unique_ptr<Channel> channel_;

  mutable std::mutex failure_mutex_;
  std::condition_variable failed_;
  std::optional<Error> failure_;
  std::string reason_;
  std::atomic<bool> has_failed_{false};

  std::mutex send_mutex_;
  std::vector<std::byte> outbox_;
  bool is_cut_short_ = false;

  std::vector<std::byte> inbox_ = std::vector<std::byte>(kSmallBytes);
  Bytes unread_;
  std::vector<u64> message_;
  u64 payload_left_ = 0;
  Clock::time_point last_heard_ = Clock::now();
  std::atomic<u64> reads_{0};

  // Last, as it uses all the others from its start.
  std::thread heart_;
};

Connection::Connection(std::unique_ptr<Channel> channel, ConnectionOptions options)
    : state_(std::make_unique<State>(std::move(channel), std::move(options))) {}

Connection::~Connection() = default;

std::pair<std::unique_ptr<Connection>, std::unique_ptr<Connection>> Connection::pair(const ConnectionOptions& options) {
  auto [first, second] = socket_pair();
  return {std::make_unique<Connection>(std::make_unique<Channel>(std::move(first)), options),
          std::make_unique<Connection>(std::make_unique<Channel>(std::move(second)), options)};
}

void Connection::send(Bytes message, Bytes payload) { state_->send(message, payload, false); }
void Connection::post(Bytes message, Bytes payload) { state_->send(message, payload, true); }
void Connection::flush() { state_->flush(); }

Frame Connection::receive() { return *state_->receive(Clock::time_point::max()); }

std::optional<Frame> Connection::receive_for(std::chrono::nanoseconds patience) {
  const Clock::time_point now = Clock::now();
  return state_->receive(now + std::min(patience, Clock::time_point::max() - now));
}

void Connection::read_payload(std::span<std::byte> into) { state_->read_payload(into); }
void Connection::close(std::string_view reason) noexcept { state_->close(reason); }
std::optional<Error> Connection::failure() const { return state_->failure(); }

Traffic Connection::traffic() const noexcept {
  return {state_->bytes_sent, state_->bytes_received, state_->messages_sent, state_->messages_received};
}

const ConnectionOptions& Connection::options() const noexcept { return state_->options; }

}  // namespace reprise::detail::remote
