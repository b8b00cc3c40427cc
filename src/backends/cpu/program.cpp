#include "backends/cpu/program.hpp"

#include <algorithm>

#include "backends/cpu/own_tallies.hpp"
#include "base/numbers.hpp"
#include "runtime/memory/mapped_memory.hpp"

namespace reprise::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// A helper must get this much work to be worth its waking, and the cache misses of handing the work over.
constexpr double kNanosecondsPerThread = 8'000;
// Taking a chunk costs a thousandth of this, and threads finish no further apart.
constexpr double kChunkNanoseconds = 20'000;
// The time of a group may have changed since it was measured, so a thread never takes much of its part at once.
constexpr u64 kLeastChunksPerThread = 8;
// A launch that is given few threads should take each about `kNanosecondsPerThread`. After this long it was misjudged.
constexpr std::chrono::microseconds kPatience{40};
// Below this, a launch is not worth two looks at the clock.
constexpr double kUntimedNanoseconds = 2'000;
// About how long a thread that works alone goes without asking whether the device was closed.
constexpr double kMostUnwatchedNanoseconds = 1e7;
// Prefetchers stop at the end of a page, so threads never fetch each other's scratch.
constexpr u64 kPageBytes = 4096;

/// On cache lines of its own, as it is written while other threads read the stack around it.
struct alignas(128) Stopwatch {
  Clock::time_point start = {};
  u64 groups = 0;
  double group_nanoseconds = 0;

  void add(u64 finished_groups) {
    groups += finished_groups;
    group_nanoseconds = std::max(host::Cost(Clock::now() - start).count(), 1.0) / static_cast<double>(groups);
  }
};

u64 product(const std::array<u64, 3>& counts) { return counts[0] * counts[1] * counts[2]; }

}  // namespace

Split split_for(u64 items, double item_nanoseconds, u32 threads) {
  const double deserved = static_cast<double>(items) * item_nanoseconds / kNanosecondsPerThread;
  const auto most = static_cast<double>(std::min<u64>(threads, items));
  const auto chosen = static_cast<u32>(std::max(std::min(deserved, most), 1.0));
  const u64 largest_chunk = items / (chosen * kLeastChunksPerThread);
  const double chunk = std::min(kChunkNanoseconds / item_nanoseconds, static_cast<double>(largest_chunk));
  return {chosen, static_cast<u64>(std::max(chunk, 1.0))};
}

CpuProgram::CpuProgram(Cores& cores, const LlvmLibrary& library, std::span<const std::byte> object,
                       const GeneratedModule& module, GroupSize group_size)
    : cores_(cores),
      code_(library, object),
      group_size_{group_size.x, group_size.y, group_size.z},
      scratch_bytes_(detail::round_up(module.scratch_bytes, kScratchAlignmentBytes)),
      tallies_(module.tallies),
      group_cost_(module.has_unbounded_loop ? host::kUnbounded
                                            : host::Cost(static_cast<double>(module.group_nanoseconds))),
      group_nanoseconds_(module.has_unbounded_loop ? kChunkNanoseconds : group_cost_.count()) {}

LaunchFrame CpuProgram::frame_of(const detail::LaunchGrid& grid) const {
  LaunchFrame frame{.threads = grid.counts, .groups = grid.counts};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.unit == detail::GridUnit::groups) {
      frame.threads[axis] *= group_size_[axis];
    } else {
      frame.groups[axis] = grid.counts[axis] <= group_size_[axis] ? 1 : (grid.counts[axis] - 1) / group_size_[axis] + 1;
    }
  }
  return frame;
}

host::Cost CpuProgram::cost(const detail::LaunchGrid& grid) const {
  const host::Cost measured(group_nanoseconds_.load(std::memory_order_relaxed));
  return std::max(group_cost_, measured) * static_cast<double>(product(frame_of(grid).groups));
}

std::byte* CpuProgram::scratch_for(detail::QueueIndex queue, u64 size_bytes) const {
  if (size_bytes == 0) return nullptr;
  std::unique_ptr<detail::Memory>& scratch = cores_.scratch[queue];
  if (!scratch || scratch->size_bytes < size_bytes) {
    scratch.reset();
    scratch = detail::map_memory(detail::MemoryKind::host_cached, detail::round_up(size_bytes, kPageBytes));
  }
  return scratch->host;
}

void CpuProgram::run(detail::QueueIndex queue, const detail::LaunchGrid& grid, std::span<const u64> arguments,
                     const std::atomic<bool>& is_cancelled) const {
  LaunchFrame frame = frame_of(grid);
  frame.is_cancelled = &is_cancelled;
  frame.unshared_memories = ~u64{0};
  const u64 groups = product(frame.groups);
  if (groups == 1 || group_cost_.count() * static_cast<double>(groups) < kUntimedNanoseconds) {
    code_.entry()(arguments.data(), &frame, 0, groups, scratch_for(queue, scratch_bytes_));
  } else {
    run_timed(queue, frame, groups, arguments);
  }
}

void CpuProgram::run_timed(detail::QueueIndex queue, LaunchFrame& frame, u64 groups,
                           std::span<const u64> arguments) const {
  const Entry entry = code_.entry();
  const u32 threads = cores_.pool.threads();
  std::byte* const scratch = scratch_for(queue, scratch_bytes_);
  Split split = split_for(groups, group_nanoseconds_.load(std::memory_order_relaxed), threads);

  // What was brief last time may not be now, so a thread that works alone looks up to see whether it needs help.
  Stopwatch alone{.start = Clock::now()};
  const bool may_change = split_for(groups, group_cost_.count(), threads).threads > 1;
  // A kernel whose cost has no bound asks for itself.
  const double watched_groups =
      group_cost_ == host::kUnbounded ? 0x1p48 : kMostUnwatchedNanoseconds / group_cost_.count();
  const auto most_step = static_cast<u64>(std::clamp(watched_groups, 1.0, 0x1p48));
  for (u64 step = may_change ? 1 : most_step; split.threads == 1; step = std::min(4 * step, most_step)) {
    const u64 end = std::min(alone.groups + step, groups);
    entry(arguments.data(), &frame, alone.groups, end, scratch);
    alone.add(end - alone.groups);
    group_nanoseconds_.store(alone.group_nanoseconds, std::memory_order_relaxed);
    if (end == groups || frame.is_cancelled->load(std::memory_order_relaxed)) return;
    split = split_for(groups - end, alone.group_nanoseconds, threads);
  }

  // A search's step over a million nodes follows one over none, with the same grid.
  if (may_change && split.threads < threads) {
    split.patience = kPatience;
    split.chunk = std::clamp<u64>(groups / (threads * kLeastChunksPerThread), 1, split.chunk);
  }
  run_in_pool(queue, frame, alone.groups, groups, split, arguments);
}

void CpuProgram::run_in_pool(detail::QueueIndex queue, LaunchFrame& frame, u64 begin, u64 end, Split split,
                             std::span<const u64> arguments) const {
  const Entry entry = code_.entry();
  const double nanoseconds = static_cast<double>(end - begin) * group_nanoseconds_.load(std::memory_order_relaxed);
  const auto seats = static_cast<u32>(std::min<u64>(cores_.pool.threads(), end - begin));
  OwnTallies tallies(tallies_, arguments, seats, nanoseconds / split.threads);
  frame.unshared_memories = tallies.memories();
  const u64 stride_bytes = detail::round_up(scratch_bytes_ + tallies.size_bytes(), kPageBytes);
  std::byte* const all_scratch = scratch_for(queue, stride_bytes * seats);

  // Only this thread's chunks are timed, without the waking of helpers or the wait for them.
  Stopwatch own;
  cores_.pool.run(queue, begin, end, split, [&](u32 seat, u64 first, u64 last) {
    if (frame.is_cancelled->load(std::memory_order_relaxed)) return;
    if (seat == 0 && own.groups == 0) own.start = Clock::now();
    std::byte* const scratch = all_scratch + seat * stride_bytes;
    entry(tallies.arguments_for(seat, scratch + scratch_bytes_), &frame, first, last, scratch);
    if (seat == 0) own.add(last - first);
  });
  tallies.merge();
  if (own.groups > 0) group_nanoseconds_.store(own.group_nanoseconds, std::memory_order_relaxed);
}

}  // namespace reprise::cpu
