#include "runtime/memory/reservation.hpp"

#include <algorithm>

#include "base/numbers.hpp"

namespace reprise::detail {

MemoryPool::Lease Reservation::take(u64 size_bytes) {
  const std::lock_guard lock(mutex_);
  auto fit = std::ranges::lower_bound(spare_, size_bytes, {}, &MemoryPool::Lease::size_bytes);
  if (fit == spare_.end() || fit->size_bytes() / 2 > round_up(size_bytes, MemoryPool::kAlignment)) return {};
  MemoryPool::Lease lease = std::move(*fit);
  spare_.erase(fit);
  return lease;
}

void Reservation::count(Phase phase, u64 size_bytes) {
  const std::lock_guard lock(mutex_);
  Usage& usage = usage_[static_cast<u32>(phase)];
  usage.live_bytes += round_up(size_bytes, MemoryPool::kAlignment);
  usage.peak_bytes = std::max(usage.peak_bytes, usage.live_bytes);
}

void Reservation::give_back(Phase phase, u64 size_bytes, MemoryPool::Lease lease) {
  const std::lock_guard lock(mutex_);
  usage_[static_cast<u32>(phase)].live_bytes -= round_up(size_bytes, MemoryPool::kAlignment);
  const auto place = std::ranges::lower_bound(spare_, lease.size_bytes(), {}, &MemoryPool::Lease::size_bytes);
  spare_.insert(place, std::move(lease));

  // A warm-up whose sizes keep changing must not hoard a block of each: the smallest go back to the pool.
  u64 spare_bytes = 0;
  for (const MemoryPool::Lease& spare : spare_) spare_bytes += spare.size_bytes();
  while (spare_.size() > 1 && spare_bytes > 2 * usage_[static_cast<u32>(Phase::warm_up)].peak_bytes) {
    spare_bytes -= spare_.front().size_bytes();
    spare_.erase(spare_.begin());
  }
}

Reservation::Usage Reservation::usage(Phase phase) const {
  const std::lock_guard lock(mutex_);
  return usage_[static_cast<u32>(phase)];
}

}  // namespace reprise::detail
