#include "remote/client/outbox.hpp"

#include <algorithm>

#include "remote/transport/spin.hpp"

namespace reprise::detail::remote {
namespace {

constexpr u64 kFullMessageBytes = kibibytes(128);
// What an empty socket takes at once, on any system.
constexpr u64 kSmallBatchBytes = kibibytes(16);
// What even a few bytes take of that.
constexpr u64 kLeastPacketBytes = kibibytes(2);

}  // namespace

Outbox::Outbox(Connection& connection, bool stays_awake)
    : connection_(connection), stays_awake_(stays_awake), thread_([this] { serve(); }) {}

Outbox::~Outbox() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
    wake();
  }
  thread_.join();
}

u64 Outbox::Sealed::weight_bytes() const {
  return std::max<u64>(message.size() + copied.size() + in_place.size(), kLeastPacketBytes);
}

void Outbox::send() {
  const std::lock_guard lock(mutex_);
  if (!actions_.empty()) seal_and_send();
}

void Outbox::signal(u8 queue, u64 unanswered) {
  const std::lock_guard lock(mutex_);
  // Queues answer in any order, but the server reads in one: with n answers it has read at least the first n signals.
  for (; signal_ends_.size() > unanswered; signal_ends_.pop_front()) read_bytes_ = signal_ends_.front();
  make_room(0);
  add_table(protocol::CreateSignal(builder_, queue));
  seal_and_send();
  signal_ends_.push_back(given_bytes_);
}

void Outbox::seal_and_send() {
  Sealed batch = seal();
  if (!is_asleep_ || given_bytes_ - read_bytes_ + batch.weight_bytes() > kSmallBatchBytes) {
    return queue(std::move(batch));
  }
  given_bytes_ += batch.weight_bytes();
  transmit(batch);
  if (stays_awake_) wake();
}

void Outbox::make_room(u64 payload_bytes) {
  if (builder_.GetSize() >= kFullMessageBytes || payload_.size() + payload_bytes > kMaxPayloadBytes) queue(seal());
}

Outbox::Sealed Outbox::seal() {
  builder_.Finish(protocol::CreateBatchDirect(builder_, &types_, &actions_));
  types_.clear();
  actions_.clear();
  Sealed batch{builder_.Release(), std::exchange(payload_, {})};
  builder_.Clear();
  return batch;
}

void Outbox::queue(Sealed batch) {
  given_bytes_ += batch.weight_bytes();
  sealed_.push_back(std::move(batch));
  wake();
}

void Outbox::wake() {
  is_asleep_ = false;
  is_wanted_ = true;
  has_news_.notify_one();
}

void Outbox::transmit(const Sealed& batch) noexcept {
  try {
    connection_.send(std::as_bytes(std::span(batch.message.data(), batch.message.size())),
                     batch.owner ? batch.in_place : Bytes(batch.copied));
  } catch (const std::exception& error) {
    // Nothing may follow a batch that is missing. Whoever waits hears of it from the receiving side.
    connection_.close(error.what());
  }
}

void Outbox::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_news_.wait(lock, [&] { return !is_asleep_; });
    while (!is_ending_ && !sealed_.empty()) {
      const Sealed& batch = sealed_.front();
      lock.unlock();
      transmit(batch);
      lock.lock();
      sealed_.pop_front();
    }
    if (is_ending_) return;
    if (stays_awake_) {
      is_wanted_ = false;
      lock.unlock();
      // Whoever wants it still holds the lock, and waiting for that would put this thread to sleep after all.
      if (!spin_until([&] { return is_wanted_ && lock.try_lock(); })) lock.lock();
    }
    is_asleep_ = !is_ending_ && sealed_.empty();
  }
}

}  // namespace reprise::detail::remote
