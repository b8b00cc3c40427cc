#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>
#include <variant>

#include "remote/protocol.hpp"
#include "remote/server/worker_terms.hpp"
#include "runtime/device_state.hpp"

namespace reprise::detail::remote {

/// Sends a `Reply` with the table that `make(builder)` gives. Unless it `ends_a_wait`, it may stay for the next one.
template <class Make>
void reply(Connection& connection, bool ends_a_wait, const Make& make, Bytes payload = {}) {
  Builder builder(128);
  [&]<class Table>(flatbuffers::Offset<Table> table) {
    builder.Finish(protocol::CreateReply(builder, protocol::AnswerTraits<Table>::enum_value, table.Union()));
  }(make(builder));
  if (ends_a_wait) {
    connection.send(bytes_of(builder), payload);
  } else {
    connection.post(bytes_of(builder), payload);
  }
}

/// Keeps a `WorkClock` at the oldest start among the threads that are each on one piece of work.
class OldestWork {
 public:
  /// One piece of work, for as long as this lives.
  class Piece {
   public:
    explicit Piece(OldestWork& all);
    Piece(const Piece&) = delete;
    Piece& operator=(const Piece&) = delete;
    ~Piece();

   private:
    OldestWork& all_;
    std::list<std::chrono::steady_clock::time_point>::iterator start_;
  };

  explicit OldestWork(WorkClock& clock) : clock_(clock) {}

 private:
  WorkClock& clock_;
  std::mutex mutex_;
  std::list<std::chrono::steady_clock::time_point> starts_;
};

/// Waits for each queue's commands on a thread for that queue, and tells the client what came of them. One thread
/// makes the calls.
class Reporter {
 public:
  /// A command that was issued, or refused.
  struct Issued {
    u64 number = 0;
    Moment moment = {};
    std::optional<Error> refusal = {};
    std::shared_ptr<Verdict> verdict = std::make_shared<Verdict>();
    /// Host memory that counts against the limit on what is queued.
    std::shared_ptr<const MemoryPool::Lease> staged = {};
    /// How many bytes of `staged` go to the client.
    u64 result_bytes = 0;
    bool is_stamp = false;
  };

  Reporter(Connection& connection, DeviceState& device, OldestWork& work, u32 max_queued_commands);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  /// Closes the device. The connection must have been closed.
  ~Reporter();

  /// Waits while too much is queued, which in time makes the client wait. Throws once the connection has ended.
  void wait_for_room();
  void add(QueueIndex queue, Issued command);
  /// `moment` is when the queue's commands so far will have finished.
  void signal(QueueIndex queue, Moment moment);
  /// Holds the queue's later signals back until `point` of `other` is reported, and gives that point's moment.
  Moment follow(QueueIndex queue, QueueIndex other, Point point);

 private:
  struct Signal {};
  /// In the client's numbers.
  struct Follow {
    QueueIndex other;
    Point point;
  };
  using Item = std::variant<Issued, Signal, Follow>;
  struct Queue {
    std::deque<Item> items;
    std::condition_variable has_news;
    /// For its thread to spin on, without the lock.
    std::atomic<bool> has_items{false};
    Point reported = 0;
    /// Of the signals after `reported`.
    std::deque<Moment> signals;
    std::thread thread;
  };

  void push(QueueIndex queue, Item item);
  void serve(QueueIndex queue);
  void report(QueueIndex queue, const Issued& command);
  u64 nanoseconds_of(u64 stamp);
  void end();

  Connection& connection_;
  DeviceState& device_;
  OldestWork& work_;
  const u32 max_queued_commands_;

  std::mutex mutex_;
  std::array<Queue, kQueueCount> queues_;
  std::condition_variable has_room_;
  u64 queued_items_ = 0;
  u64 staged_bytes_ = 0;
  bool has_ended_ = false;
  /// The last stamp, and its time. A device's clock may wrap, so each is measured from the one before.
  std::optional<u64> last_stamp_;
  u64 last_nanoseconds_ = 0;
};

}  // namespace reprise::detail::remote
