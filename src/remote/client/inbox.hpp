#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <variant>

#include "remote/protocol.hpp"
#include "runtime/forwarder.hpp"

namespace reprise::detail::remote {

/// Receives a worker's replies on a thread of its own, which waits for nothing else, so a worker is never kept from
/// sending. Any thread may call it. Once the connection has ended, the calls that ask for news throw `device_lost`.
class Inbox {
 public:
  explicit Inbox(Connection& connection);
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  /// The connection must have been closed.
  ~Inbox();

  /// Where a command's `Data` goes, if it has any. `owner` keeps that memory, even if the device is lost meanwhile.
  void expect(QueueIndex queue, u64 command, std::span<std::byte> into, std::shared_ptr<const void> owner);
  Forwarder::Outcome take_outcome(QueueIndex queue, u64 commands);

  void require_connected() const;
  [[nodiscard]] Point reached(QueueIndex queue) const;
  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout);
  /// The answer to the one `Source` that is under way.
  std::string wait_for_text();

 private:
  struct Landing {
    u64 command = 0;
    std::span<std::byte> into;
    std::shared_ptr<const void> owner;
  };
  struct Queue {
    std::atomic<Point> reached{0};
    std::deque<Landing> landings;
    std::map<u64, Forwarder::Outcome> outcomes;
  };

  void serve();
  void handle(const protocol::Reply& reply, u64 payload_bytes);
  void land(const protocol::Data& data, u64 payload_bytes);
  std::string read_text(u64 payload_bytes);
  void answer(std::variant<std::string, Error> text);
  Queue& queue_of(u8 index);

  Connection& connection_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::array<Queue, kQueueCount> queues_;
  std::optional<std::variant<std::string, Error>> text_;
  /// Set once, before `is_lost_`.
  std::optional<Error> loss_;
  std::atomic<bool> is_lost_{false};

  std::thread thread_;
};

}  // namespace reprise::detail::remote
