#include "runtime/transfers/staging_ring.hpp"

#include "base/numbers.hpp"
#include "base/process.hpp"

namespace reprise::detail {

struct StagingRing::Loan {
  Loan(StagingRing& owner, u64 wanted_bytes) : ring(owner) {
    const std::lock_guard lock(ring.mutex_);
    is_standing = wanted_bytes <= ring.slot_bytes_ && !ring.free_.empty();
    size_bytes = is_standing ? ring.slot_bytes_ : round_up(wanted_bytes, MemoryPool::kAlignment);
    if (is_standing) {
      lease = std::move(ring.free_.back());
      ring.free_.pop_back();
    }
    ++ring.borrowed_slots_;
    ring.borrowed_bytes_ += size_bytes;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (is_forked()) return;
    const std::lock_guard lock(ring.mutex_);
    --ring.borrowed_slots_;
    ring.borrowed_bytes_ -= size_bytes;
    if (is_standing && !ring.is_closed_) ring.free_.push_back(std::move(lease));
  }

  StagingRing& ring;
  MemoryPool::Lease lease;
  u64 size_bytes = 0;
  bool is_standing = false;
};

StagingRing::StagingRing(MemoryPool& pool, u32 slots, u64 slot_bytes)
    : pool_(pool), slot_bytes_(round_up(slot_bytes, MemoryPool::kAlignment)), free_(slots) {}

StagingRing::Slot StagingRing::borrow(std::string_view call, u64 size_bytes) {
  const auto loan = std::make_shared<Loan>(*this, size_bytes);
  if (!loan->lease) loan->lease = pool_.allocate(call, loan->size_bytes, 0);
  return {loan, &loan->lease};
}

void StagingRing::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  free_.clear();
}

StagingRing::Stats StagingRing::stats() const {
  const std::lock_guard lock(mutex_);
  return {static_cast<u32>(free_.size()) + borrowed_slots_, borrowed_slots_,
          free_.size() * slot_bytes_ + borrowed_bytes_};
}

}  // namespace reprise::detail
