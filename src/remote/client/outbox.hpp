#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "remote/protocol.hpp"

namespace reprise::detail::remote {

/// Gathers actions into batches, which a thread of its own sends, so that no call waits for a server that is not
/// reading. The runtime's limits on commands and writes in flight bound what it holds. Any thread may call it.
class Outbox {
 public:
  /// If it `stays_awake`, its thread spins for a while after each batch, and takes the next off the caller's hands.
  Outbox(Connection& connection, bool stays_awake);
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  /// The connection must have been closed.
  ~Outbox();

  /// `make(builder)` gives the action's table. `payload` is copied.
  template <class Make>
  void add(const Make& make, Bytes payload = {}) {
    const std::lock_guard lock(mutex_);
    make_room(payload.size());
    append(make);
    payload_.insert(payload_.end(), payload.begin(), payload.end());
  }

  /// As `add`, and sends the batch, with `payload` from where it lies in `owner`.
  template <class Make>
  void add_in_place(const Make& make, Bytes payload, std::shared_ptr<const void> owner) {
    const std::lock_guard lock(mutex_);
    make_room(kMaxPayloadBytes);
    append(make);
    Sealed batch = seal();
    batch.in_place = payload;
    batch.owner = std::move(owner);
    queue(std::move(batch));
  }

  /// A few small batches beyond what the server has read cannot make this thread wait, so they go from here if the
  /// other would have to be woken first.
  void send();
  /// Adds a `Signal`, and sends. `unanswered` counts the earlier ones of all queues that have no `Reached` yet.
  void signal(u8 queue, u64 unanswered);

 private:
  struct Sealed {
    flatbuffers::DetachedBuffer message;
    std::vector<std::byte> copied;
    Bytes in_place = {};
    std::shared_ptr<const void> owner = {};

    /// What it takes of a socket's buffer.
    [[nodiscard]] u64 weight_bytes() const;
  };

  template <class Make>
  void append(const Make& make) {
    add_table(make(builder_));
  }
  template <class Table>
  void add_table(flatbuffers::Offset<Table> table) {
    // The generated constant has no definition for a reference to bind to, so an unoptimised build would not link.
    constexpr protocol::Action kType = protocol::ActionTraits<Table>::enum_value;
    types_.push_back(kType);
    actions_.push_back(table.Union());
  }

  void make_room(u64 payload_bytes);
  Sealed seal();
  void seal_and_send();
  void queue(Sealed batch);
  void wake();
  void transmit(const Sealed& batch) noexcept;
  void serve();

  Connection& connection_;
  const bool stays_awake_;

  std::mutex mutex_;
  Builder builder_;
  std::vector<protocol::Action> types_;
  std::vector<flatbuffers::Offset<void>> actions_;
  std::vector<std::byte> payload_;
  /// The first stays here while it is being sent.
  std::deque<Sealed> sealed_;
  /// The weight of all batches so far, of those that the server is known to have read, and of those up to each signal
  /// since.
  u64 given_bytes_ = 0;
  u64 read_bytes_ = 0;
  std::deque<u64> signal_ends_;
  bool is_ending_ = false;
  /// Its thread spins on this, without the lock.
  std::atomic<bool> is_wanted_{false};
  bool is_asleep_ = true;
  std::condition_variable has_news_;

  std::thread thread_;
};

}  // namespace reprise::detail::remote
