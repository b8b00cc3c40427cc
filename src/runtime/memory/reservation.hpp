#pragma once

#include <mutex>
#include <vector>

#include "runtime/memory/memory_pool.hpp"

namespace reprise::detail {

/// The memory of a capture: blocks that its warm-up let go stay here for the window, and out of other streams' reach.
class Reservation {
 public:
  /// Counts what a warm-up or a window holds.
  struct Usage {
    u64 live_bytes = 0;
    u64 peak_bytes = 0;
  };
  enum class Phase : u8 { warm_up, window };

  /// The best fit among the reserved blocks, or an empty lease.
  MemoryPool::Lease take(u64 size_bytes);
  void count(Phase phase, u64 size_bytes);
  void give_back(Phase phase, u64 size_bytes, MemoryPool::Lease lease);
  [[nodiscard]] Usage usage(Phase phase) const;

 private:
  mutable std::mutex mutex_;
  std::vector<MemoryPool::Lease> spare_;
  std::array<Usage, 2> usage_;
};

}  // namespace reprise::detail
