#pragma once

// Hands each queue's work to the driver, in order. Most goes at once. A replay with a loop goes in rounds, and holds
// back what is behind it, and so what follows that on other queues. Nothing is submitted before the work that it waits
// for, so queues can share a native one.

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <variant>

#include "backends/vulkan/context.hpp"

namespace reprise::vulkan {

/// A value of a queue's timeline semaphore. Each submission signals the next.
using Tick = u64;

/// Work that the host must look at between its parts.
class Rounds {
 public:
  virtual ~Rounds() = default;

  /// The tick that must be reached before the next round.
  [[nodiscard]] virtual Tick ready_at() const = 0;
  /// Adds the next round, which will end at `tick`. True if it is the last.
  virtual bool next(std::vector<VkCommandBuffer>& round, Tick tick) = 0;
};

/// Any thread may call it. After the driver has failed it once, every call throws `device_lost`.
class Submitter {
 public:
  struct Signal {};
  struct Follow {
    detail::QueueIndex queue;
    detail::Point point;
  };
  using Item = std::variant<VkCommandBuffer, std::unique_ptr<Rounds>, Signal, Follow>;

  explicit Submitter(const Context& context);
  /// Drops what is held back, and waits for the rest.
  ~Submitter();

  void push(detail::QueueIndex queue, Item item);
  detail::Point reached(detail::QueueIndex queue);
  bool wait(detail::QueueIndex queue, detail::Point point, std::chrono::nanoseconds timeout);
  bool has_reached_tick(detail::QueueIndex queue, Tick tick);
  /// For a failure that leaves queued commands undone.
  [[noreturn]] void lose_device(const Error& cause);

 private:
  using Clock = std::chrono::steady_clock;

  struct Queue {
    VkQueue native = VK_NULL_HANDLE;
    Owned<VkSemaphore> semaphore;
    std::deque<Item> backlog;
    Tick submitted = 0;
    Tick finished = 0;
    /// What the backlog waits for, if that is a tick of this queue.
    Tick awaited = 0;
    /// The last tick that polling gave up on.
    Tick slow = 0;
    /// For each queue, the tick that the next submission waits for.
    std::array<Tick, detail::kQueueCount> follows{};
    detail::Point reached = 0;
    /// The ticks of the points after `reached` that have left the backlog.
    std::deque<Tick> points;
    /// Started when the queue first awaits a tick.
    std::thread resumer;
  };

  // These are called with the mutex held.
  template <class Body>
  auto or_lose_device(const Body& body);
  void drain();
  bool take_first(Queue& queue);
  void submit(Queue& queue, std::span<const VkCommandBuffer> commands);
  bool is_finished(Queue& queue, Tick tick);
  /// Lets go of the mutex meanwhile. False if the deadline came first.
  bool await(std::unique_lock<std::mutex>& lock, Queue& queue, Tick tick, Clock::time_point deadline);
  [[nodiscard]] VkResult block(const Queue& queue, Tick tick, Clock::time_point deadline) const;

  void resume(Queue& queue);
  void wind_down(Clock::time_point deadline);

  const Context& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Held by the one thread that may block in the driver.
  mutable std::mutex blocking_;
  std::array<Queue, detail::kQueueCount> queues_;
  std::vector<VkCommandBuffer> round_;
  std::optional<Error> loss_;
  bool is_closing_ = false;
  ExitDuty exit_duty_;
};

}  // namespace reprise::vulkan
