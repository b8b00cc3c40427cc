#pragma once

#include <reprise/detail/function_ref.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "backends/cpu/threads/whereabouts.hpp"
#include "backends/host/thread_starter.hpp"
#include "base/wakeup.hpp"
#include "runtime/backend.hpp"

namespace reprise::cpu {

/// How a range of items is shared out.
struct Split {
  /// The threads that begin, the caller among them.
  u32 threads = 1;
  /// How many items a thread takes at a time.
  u64 chunk = 1;
  /// If items are still left after this long, the pool's other threads join in, up to one for each item.
  std::optional<std::chrono::nanoseconds> patience = {};
};

/// Helps the queues' threads with large ranges of work. Its threads start with the first such range, and sleep when
/// there is none.
///
/// Each thread has a seat, and begins on that seat's part of the range, so that launch after launch it finds the same
/// data in its cache. When that part is used up it takes chunks from the others'. Nobody waits for a thread that is
/// slow to wake.
class ThreadPool {
 public:
  /// Must not throw. No two calls with the same seat overlap within one `run`. A seat is less than the number of items
  /// and of threads, and without a `patience` than `Split::threads`.
  using Work = detail::FunctionRef<void(u32 seat, u64 begin, u64 end)>;

  /// `threads` counts the caller of `run`.
  explicit ThreadPool(u32 threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] u32 threads() const { return threads_; }

  /// Calls `work` on ranges that cover `begin` to `end` once, and returns when all calls have. Different queues may
  /// call it at once.
  void run(detail::QueueIndex queue, u64 begin, u64 end, Split split, Work work);

 private:
  // Two lines, since some processors fetch them in pairs.
  static constexpr std::size_t kApartBytes = 128;

  struct alignas(kApartBytes) Part {
    std::atomic<u64> next = 0;
    u64 end = 0;
  };

  struct Job {
    /// The seats on offer. Zero once all items have been taken.
    alignas(kApartBytes) std::atomic<u32> open_seats = 0;
    u64 chunk = 1;
    const Work* work = nullptr;
    /// The seats that were on offer at first. Later ones have no part of their own.
    u32 part_count = 0;
    std::unique_ptr<Part[]> parts;
    /// The helpers that may be reading the above.
    alignas(kApartBytes) std::atomic<u32> visitors = 0;
    detail::Wakeup deserted;
  };

  struct alignas(kApartBytes) Helper {
    detail::Wakeup wakeup;
    std::thread thread;
  };

  void start_helpers();
  void serve(u32 seat);
  [[nodiscard]] bool has_work_for(u32 seat) const;
  void visit(Job& job, u32 seat);
  void offer_more_seats(Job& job, u32 seats);
  template <class AfterChunk>
  static void take_chunks(Job& job, u32 seat, AfterChunk after_chunk);

  const u32 threads_;
  host::ThreadStarter starter_;
  std::array<Job, detail::kQueueCount> jobs_;
  /// By seat. The first is the caller's, and has no thread.
  std::vector<Helper> helpers_;
  Whereabouts whereabouts_;
  std::once_flag started_;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace reprise::cpu
