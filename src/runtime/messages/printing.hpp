#pragma once

#include "runtime/messages/message_buffer.hpp"
#include "runtime/scheduler.hpp"

namespace reprise::detail {

class StreamState;

/// The most words of records that a launch can make, up to `ir::kMaxRecordWords`.
u64 most_record_words(const ir::Lowered& lowered, const LaunchGrid& grid);

/// Issues one device's commands that may print, each with a buffer of its own, and bounds the memory of them all.
class Printing {
 public:
  using Enqueue = FunctionRef<void(Backend&, const FaultSlot&, const MessageSlot&)>;

  /// As `StreamState::issue`, for a command that makes at most `record_words`, which is not zero.
  void issue(StreamState& stream, Submission&& submission, u64 record_words, Enqueue enqueue);
  /// Follows each wait on the user's behalf: see `Deliveries::deliver`.
  void deliver() { deliveries_.deliver(); }
  /// Delivers messages of the library's own, in their turn.
  void say(Parcel parcel) {
    deliveries_.post(std::move(parcel));
    deliver();
  }

 private:
  Points to_wait_for(const Scheduler& scheduler, Moment moment, u64 size_bytes, u64 budget_bytes);

  Deliveries deliveries_;
  /// One set for each queue, whose commands take turns with it. The scheduler's lock guards this.
  std::unique_ptr<Memory> counters_;

  std::mutex mutex_;
  std::deque<std::pair<Moment, u64>> in_flight_;
  u64 bytes_in_flight_ = 0;
};

}  // namespace reprise::detail
