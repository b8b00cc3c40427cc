#include "remote/client/inbox.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "remote/transport/spin.hpp"

namespace reprise::detail::remote {
namespace {

// Keeps a deadline from overflowing the clock.
constexpr std::chrono::hours kLongestWait{24 * 365 * 100};

}  // namespace

Inbox::Inbox(Connection& connection) : connection_(connection), thread_([this] { serve(); }) {}

Inbox::~Inbox() { thread_.join(); }

void Inbox::expect(QueueIndex queue, u64 command, std::span<std::byte> into, std::shared_ptr<const void> owner) {
  const std::lock_guard lock(mutex_);
  queues_[queue].landings.push_back({command, into, std::move(owner)});
}

Forwarder::Outcome Inbox::take_outcome(QueueIndex index, u64 commands) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_[index];
  while (!queue.landings.empty() && queue.landings.front().command <= commands) queue.landings.pop_front();
  Forwarder::Outcome all;
  while (!queue.outcomes.empty() && queue.outcomes.begin()->first <= commands) {
    Forwarder::Outcome one = std::move(queue.outcomes.extract(queue.outcomes.begin()).mapped());
    if (!all.failure) all.failure = std::move(one.failure);
    std::ranges::move(one.messages, std::back_inserter(all.messages));
  }
  return all;
}

void Inbox::require_connected() const {
  if (is_lost_) throw Error(*loss_);
}

Point Inbox::reached(QueueIndex queue) const {
  require_connected();
  return queues_[queue].reached;
}

bool Inbox::wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) {
  const auto is_reached = [&] { return queues_[queue].reached >= point; };
  if (spin_until(is_reached, timeout)) return true;
  std::unique_lock lock(mutex_);
  has_news_.wait_for(lock, std::min<std::chrono::nanoseconds>(timeout, kLongestWait),
                     [&] { return is_reached() || is_lost_; });
  if (is_reached()) return true;
  require_connected();
  return false;
}

std::string Inbox::wait_for_text() {
  std::unique_lock lock(mutex_);
  has_news_.wait(lock, [&] { return text_ || is_lost_; });
  require_connected();
  std::variant<std::string, Error> text = *std::exchange(text_, std::nullopt);
  if (const Error* error = std::get_if<Error>(&text)) throw Error(*error);
  return std::get<std::string>(std::move(text));
}

void Inbox::serve() {
  std::string reason;
  try {
    while (true) {
      const Frame frame = connection_.receive();
      handle(verified_reply(frame.message), frame.payload_bytes);
    }
  } catch (const Violation& violation) {
    reason = connection_.options().peer + " broke the protocol: " + violation.what();
  } catch (...) {
    reason = current_error("receive").what();
  }
  {
    const std::lock_guard lock(mutex_);
    loss_.emplace(ErrorCode::device_lost, reason);
    is_lost_ = true;
  }
  has_news_.notify_all();
  connection_.close(reason);
}

void Inbox::handle(const protocol::Reply& reply, u64 payload_bytes) {
  if (const auto* reached = reply.answer_as_Reached()) {
    {
      const std::lock_guard lock(mutex_);
      ++queue_of(reached->queue()).reached;
    }
    has_news_.notify_all();
  } else if (const auto* data = reply.answer_as_Data()) {
    land(*data, payload_bytes);
  } else if (const auto* printed = reply.answer_as_Printed()) {
    Message message{printed->is_warning() ? MessageKind::warning : MessageKind::print, read_text(payload_bytes)};
    const std::lock_guard lock(mutex_);
    queue_of(printed->queue()).outcomes[printed->command()].messages.push_back(std::move(message));
  } else if (const auto* failed = reply.answer_as_Failed()) {
    const std::lock_guard lock(mutex_);
    queue_of(failed->queue()).outcomes[failed->command()].failure = read_error(*failed->error());
  } else if (const auto* refusal = reply.answer_as_Refusal()) {
    answer(read_error(*refusal));
  } else {
    demand(reply.answer_as_Text() != nullptr, "a reply is of an unknown kind");
    answer(read_text(payload_bytes));
  }
}

void Inbox::land(const protocol::Data& data, u64 payload_bytes) {
  std::unique_lock lock(mutex_);
  std::deque<Landing>& landings = queue_of(data.queue()).landings;
  while (!landings.empty() && landings.front().command < data.command()) landings.pop_front();
  demand(
      !landings.empty() && landings.front().command == data.command() && landings.front().into.size() == payload_bytes,
      "it sent bytes that nothing asked for");
  const Landing landing = std::move(landings.front());
  landings.pop_front();
  lock.unlock();
  connection_.read_payload(landing.into);
}

std::string Inbox::read_text(u64 payload_bytes) {
  std::string text(payload_bytes, '\0');
  connection_.read_payload(std::as_writable_bytes(std::span(text)));
  return text;
}

void Inbox::answer(std::variant<std::string, Error> text) {
  const std::lock_guard lock(mutex_);
  text_ = std::move(text);
  has_news_.notify_all();
}

Inbox::Queue& Inbox::queue_of(u8 index) {
  demand(index < kQueueCount, "it names a queue that there is not");
  return queues_[index];
}

}  // namespace reprise::detail::remote
