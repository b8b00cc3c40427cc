#pragma once

#include <span>
#include <vector>

#include "backends/cpu/codegen/generate.hpp"

namespace reprise::cpu {

/// A copy of a launch's small tallies for each of its threads. An atomic on a cache line that other cores want too
/// takes a hundred times as long as an addition to a line of the core's own.
class OwnTallies {
 public:
  /// Chooses those that are quick to merge beside the launch, which keeps `threads` busy for `nanoseconds`.
  OwnTallies(std::span<const Tally> tallies, std::span<const u64> arguments, u32 threads, double nanoseconds);

  /// For `LaunchFrame::unshared_memories`.
  [[nodiscard]] u64 memories() const noexcept { return memories_; }
  /// The room that each thread needs.
  [[nodiscard]] u64 size_bytes() const noexcept { return size_bytes_; }

  /// What that thread gives the entry. `room` is aligned as scratch memory is, and the same at each of its calls.
  const u64* arguments_for(u32 seat, std::byte* room);
  /// Combines the copies into the buffers, once all threads are done.
  void merge() const;

 private:
  struct Chosen {
    const Tally* tally;
    u64 offset_bytes;
    u64 size_bytes;
  };

  std::span<const u64> arguments_;
  std::vector<Chosen> chosen_;
  u64 memories_ = 0;
  u64 size_bytes_ = 0;
  /// By seat: its arguments, followed by its copies. Null until it comes.
  std::vector<std::byte*> rooms_;
};

}  // namespace reprise::cpu
