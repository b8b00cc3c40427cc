#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/memory/memory_pool.hpp"

namespace reprise::detail {

/// The host-cached slots that reads go through. Where no free slot fits, it grows by one of just the size needed,
/// which is trimmed when it returns.
class StagingRing {
 public:
  /// The slot returns when the last copy of this goes. The command that writes it holds one until it has settled.
  using Slot = std::shared_ptr<const MemoryPool::Lease>;

  struct Stats {
    u32 slots = 0;
    u32 borrowed_slots = 0;
    u64 size_bytes = 0;
  };

  StagingRing(MemoryPool& pool, u32 slots, u64 slot_bytes);

  [[nodiscard]] u64 slot_bytes() const { return slot_bytes_; }
  Slot borrow(std::string_view call, u64 size_bytes);
  /// Frees the slots now, or as they return.
  void close();
  [[nodiscard]] Stats stats() const;

 private:
  struct Loan;

  MemoryPool& pool_;
  const u64 slot_bytes_;

  mutable std::mutex mutex_;
  // A standing slot that was never used has no memory yet.
  std::vector<MemoryPool::Lease> free_;
  u32 borrowed_slots_ = 0;
  u64 borrowed_bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace reprise::detail
