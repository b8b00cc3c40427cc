#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <vector>

#include "runtime/messages/sinks.hpp"
#include "runtime/work.hpp"

namespace reprise::detail {

/// What one command printed, and where it goes.
struct Parcel {
  std::shared_ptr<const Work> work;
  std::shared_ptr<Sinks> stream;
  /// The stream's sink when the command was issued.
  std::shared_ptr<const Sink> sink;
  /// See `ir::Prints`.
  std::vector<u64> records = {};
  u64 dropped = 0;
  /// In place of those two and `work`, from a `Forwarder` or the library itself.
  std::vector<Message> texts = {};
};

/// Takes one device's messages to their sinks, one at a time, in the order in which their commands settled.
class Deliveries {
 public:
  /// Runs no code of the user's, so the scheduler may hold its lock.
  void post(Parcel parcel);
  /// Returns once all that was posted has been delivered, by this thread or another. The caller holds no lock. Within a
  /// sink it never waits, and what it leaves is delivered when that sink has returned.
  void deliver();
  [[nodiscard]] u64 undelivered_bytes() const { return undelivered_bytes_; }

 private:
  void deliver_next(std::unique_lock<std::mutex>& lock);

  std::atomic<u64> undelivered_bytes_{0};
  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Parcel> parcels_;
  u64 posted_ = 0;
  u64 delivered_ = 0;
  /// How far the thread that is delivering must go, or zero if there is none.
  u64 goal_ = 0;
};

}  // namespace reprise::detail
