#pragma once

#include "backends/cpu/jit/linked_code.hpp"
#include "backends/cpu/threads/thread_pool.hpp"
#include "backends/host/host_backend.hpp"

namespace reprise::cpu {

/// What the programs of one device run on.
struct Cores {
  explicit Cores(u32 threads) : pool(threads) {}

  ThreadPool pool;
  /// Each queue's, for all the threads of the launch that it is running.
  std::array<std::unique_ptr<detail::Memory>, detail::kQueueCount> scratch;
};

/// How to share `items` among at most `threads`, if each takes `item_nanoseconds`. Too little work gets one thread.
Split split_for(u64 items, double item_nanoseconds, u32 threads);

/// A kernel's machine code, and the choice of how many threads each of its launches deserves.
class CpuProgram final : public host::HostProgram {
 public:
  /// `object` was compiled from `module`.
  CpuProgram(Cores& cores, const LlvmLibrary& library, std::span<const std::byte> object, const GeneratedModule& module,
             GroupSize group_size);

  void run(detail::QueueIndex queue, const detail::LaunchGrid& grid, std::span<const u64> arguments,
           const std::atomic<bool>& is_cancelled) const override;
  [[nodiscard]] host::Cost cost(const detail::LaunchGrid& grid) const override;

 private:
  [[nodiscard]] LaunchFrame frame_of(const detail::LaunchGrid& grid) const;
  [[nodiscard]] std::byte* scratch_for(detail::QueueIndex queue, u64 size_bytes) const;
  void run_timed(detail::QueueIndex queue, LaunchFrame& frame, u64 groups, std::span<const u64> arguments) const;
  void run_in_pool(detail::QueueIndex queue, LaunchFrame& frame, u64 begin, u64 end, Split split,
                   std::span<const u64> arguments) const;

  Cores& cores_;
  LinkedCode code_;
  std::array<u64, 3> group_size_;
  u64 scratch_bytes_;
  std::vector<Tally> tallies_;
  host::Cost group_cost_;
  /// As last measured, or at first a guess.
  mutable std::atomic<double> group_nanoseconds_;
};

}  // namespace reprise::cpu
