#include "backends/cpu/threads/thread_pool.hpp"

#include <reprise/error.hpp>

#include <algorithm>

namespace reprise::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Longer than the gap between two launches of a busy stream, and than the host's turn between a wait and the next.
constexpr std::chrono::nanoseconds kLeastSpin = std::chrono::microseconds(50);
// Beside a wait of this length, a sleep and a waking no longer matter.
constexpr std::chrono::nanoseconds kMostSpin = std::chrono::milliseconds(1);

// Threads finish a launch further apart the longer it is. Spinning for as long as it has worked keeps a thread awake
// for the next launch, and at most doubles the time that it takes from other programs.
std::chrono::nanoseconds spin_after_work_since(Clock::time_point start) {
  return std::clamp<std::chrono::nanoseconds>(Clock::now() - start, kLeastSpin, kMostSpin);
}

}  // namespace

ThreadPool::ThreadPool(u32 threads) : threads_(threads), helpers_(threads), whereabouts_(threads) {
  for (Job& job : jobs_) job.parts = std::make_unique<Part[]>(threads);
}

ThreadPool::~ThreadPool() {
  is_stopped_ = true;
  for (Helper& helper : helpers_) helper.wakeup.notify();
  for (Helper& helper : helpers_) {
    if (helper.thread.joinable()) helper.thread.join();
  }
}

void ThreadPool::run(detail::QueueIndex queue, u64 begin, u64 end, Split split, Work work) {
  const u64 count = end - begin;
  const auto seats = static_cast<u32>(std::min<u64>(std::min(split.threads, threads_), count));
  if (seats <= 1) {
    if (count > 0) work(0, begin, end);
    return;
  }
  std::call_once(started_, [this] { start_helpers(); });

  Job& job = jobs_.at(queue);
  job.chunk = std::clamp<u64>(split.chunk, 1, count);
  job.work = &work;
  job.part_count = seats;
  for (u32 seat = 0; seat < seats; ++seat) {
    job.parts[seat].next.store(begin, std::memory_order_relaxed);
    begin += count / seats + (seat < count % seats ? 1 : 0);
    job.parts[seat].end = begin;
  }
  whereabouts_.settle(0, seats);
  job.open_seats = seats;
  for (u32 seat = 1; seat < seats; ++seat) helpers_[seat].wakeup.notify();
  const Clock::time_point start = Clock::now();
  const auto most_seats = static_cast<u32>(std::min<u64>(threads_, count));
  bool may_grow = split.patience && seats < most_seats;
  take_chunks(job, 0, [&] {
    if (!may_grow || Clock::now() - start < *split.patience) return;
    may_grow = false;
    offer_more_seats(job, most_seats);
  });
  job.deserted.wait(spin_after_work_since(start), [&] { return job.visitors == 0; });
}

void ThreadPool::offer_more_seats(Job& job, u32 seats) {
  // A job that a helper has closed stays closed.
  if (u32 offered = job.part_count; !job.open_seats.compare_exchange_strong(offered, seats)) return;
  for (u32 seat = job.part_count; seat < seats; ++seat) helpers_[seat].wakeup.notify();
}

void ThreadPool::start_helpers() {
  for (u32 seat = 1; seat < threads_; ++seat) {
    std::thread& thread = helpers_[seat].thread;
    try {
      thread = starter_.start("reprise-cpu", [this, seat] { serve(seat); });
    } catch (const Error&) {
      // The system allows no more. The threads that there are take the parts of the others.
      return;
    }
  }
}

bool ThreadPool::has_work_for(u32 seat) const {
  return std::ranges::any_of(jobs_, [&](const Job& job) { return seat < job.open_seats; });
}

void ThreadPool::serve(u32 seat) {
  for (std::chrono::nanoseconds spin = kLeastSpin;;) {
    helpers_[seat].wakeup.wait(spin, [&] { return is_stopped_ || has_work_for(seat); });
    if (is_stopped_) return;
    const Clock::time_point start = Clock::now();
    // Each helper looks at the queues in an order of its own, so that busy queues share the helpers.
    for (u32 turn = 0; turn < detail::kQueueCount; ++turn) visit(jobs_[(seat + turn) % detail::kQueueCount], seat);
    spin = spin_after_work_since(start);
  }
}

// A job is rewritten only after it was seen closed and then without visitors. So a helper that counts itself in, and
// then finds the job open, has a job that stays as it is.
void ThreadPool::visit(Job& job, u32 seat) {
  const u32 offered = job.open_seats;
  if (seat >= offered) return;
  // Before it counts itself in, so that nobody waits for the move.
  whereabouts_.settle(seat, offered);
  ++job.visitors;
  if (seat < job.open_seats) take_chunks(job, seat, [] {});
  if (--job.visitors == 0) job.deserted.notify();
}

template <class AfterChunk>
void ThreadPool::take_chunks(Job& job, u32 seat, AfterChunk after_chunk) {
  for (u32 turn = 0; turn < job.part_count; ++turn) {
    if (job.open_seats == 0) return;
    Part& part = job.parts[(seat + turn) % job.part_count];
    while (part.next.load(std::memory_order_relaxed) < part.end) {
      const u64 begin = part.next.fetch_add(job.chunk, std::memory_order_relaxed);
      if (begin >= part.end) break;
      (*job.work)(seat, begin, std::min(begin + job.chunk, part.end));
      after_chunk();
    }
  }
  job.open_seats = 0;
}

}  // namespace reprise::cpu
