#include "runtime/interop/shared_ranges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/scheduler.hpp"

namespace reprise::detail {

std::vector<std::pair<ByteRange, std::shared_ptr<Storage>>> SharedRanges::live_within(ByteRange addresses) {
  std::vector<std::pair<ByteRange, std::shared_ptr<Storage>>> live;
  auto next = entries_.upper_bound(addresses.begin);
  while (next != entries_.end() && next->second.addresses.overlaps(addresses)) {
    if (std::shared_ptr<Storage> storage = next->second.storage.lock()) {
      live.emplace_back(next++->second.addresses, std::move(storage));
    } else {
      retired_.push_back(std::move(entries_.extract(next++).mapped()));
    }
  }
  return live;
}

void SharedRanges::sweep(const Scheduler& scheduler) {
  const auto is_done = [&](const Entry& entry) {
    if (!entry.storage.expired()) return false;
    for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
      if (entry.contents->last_use[queue] > scheduler.settled_point(queue)) return false;
    }
    return true;
  };
  std::erase_if(retired_, is_done);
  if (entries_.size() < next_sweep_) return;
  std::erase_if(entries_, [&](const auto& entry) { return is_done(entry.second); });
  next_sweep_ = 2 * entries_.size() + 16;
}

void SharedRanges::add(const Scheduler& scheduler, const std::shared_ptr<Storage>& exported) {
  const ByteRange addresses{exported->lease.address(), exported->lease.address() + exported->size_bytes};
  if (addresses.empty()) return;
  // Declared before the lock, since dropping one may run a keep-alive's deleter.
  std::vector<std::pair<ByteRange, std::shared_ptr<Storage>>> live;
  const std::lock_guard lock(mutex_);
  live = live_within(addresses);
  if (live.empty()) entries_.emplace(addresses.end, Entry{addresses, exported, exported->contents});
  sweep(scheduler);
}

std::shared_ptr<Storage> SharedRanges::find_or_add(const Scheduler& scheduler, ByteRange addresses,
                                                   FunctionRef<std::shared_ptr<Storage>(const Points&)> make) {
  std::vector<std::pair<ByteRange, std::shared_ptr<Storage>>> live;
  const std::lock_guard lock(mutex_);
  live = live_within(addresses);
  if (!live.empty()) {
    const ByteRange other = live.front().first;
    if (other.contains(addresses)) return live.front().second;
    throw bad_argument("wrap", "pointer", "within a live buffer or apart from all (wrap the whole first, and slice it)",
                       fmt::format("{} bytes at {:#x}, which overlap a buffer of {} bytes at {:#x}", addresses.size(),
                                   addresses.begin, other.size(), other.begin));
  }
  sweep(scheduler);
  Points last_use{};
  for (const Entry& entry : retired_) {
    for (QueueIndex queue = 0; queue < kQueueCount && entry.addresses.overlaps(addresses); ++queue) {
      last_use[queue] = std::max(last_use[queue], entry.contents->last_use[queue].load());
    }
  }
  std::shared_ptr<Storage> storage = make(last_use);
  entries_.emplace(addresses.end, Entry{addresses, storage, storage->contents});
  return storage;
}

}  // namespace reprise::detail
