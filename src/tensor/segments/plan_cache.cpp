#include "tensor/segments/plan_cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "runtime/pending_work.hpp"

namespace reprise::lazy {

std::shared_ptr<PlanCache> PlanCache::of(const Device& device) {
  return std::static_pointer_cast<PlanCache>(detail::attachment(device, [] { return std::make_shared<PlanCache>(); }));
}

PlanCache::Found PlanCache::find(const Device& device, const RelativeForm& form, u32 capacity) {
  const u64 hash = XXH3_64bits(form.key.data(), form.key.size() * sizeof(u64));
  // Plans are made and destroyed outside the lock.
  Entries evicted;
  std::vector<std::shared_ptr<const Plan>> kin;
  std::unique_lock lock(mutex_);
  for (auto [found, end] = by_hash_.equal_range(hash); found != end; ++found) {
    const Entries::iterator entry = found->second;
    if (entry->key != form.key) continue;
    if (entry->plan->serves(form.words)) {
      entries_.splice(entries_.begin(), entries_, entry);
      return {entry->plan, true};
    }
    kin.push_back(entry->plan);
  }
  lock.unlock();

  auto plan = std::make_shared<const Plan>(device, form, kin, kernels_);
  lock.lock();
  entries_.push_front({hash, form.key, plan});
  by_hash_.emplace(hash, entries_.begin());
  while (entries_.size() > capacity) erase(std::prev(entries_.end()), evicted);
  lock.unlock();
  return {plan, false, plan->compiles()};
}

void PlanCache::erase(Entries::iterator entry, Entries& evicted) {
  const auto [begin, end] = by_hash_.equal_range(entry->hash);
  by_hash_.erase(std::find_if(begin, end, [&](const auto& listed) { return listed.second == entry; }));
  evicted.splice(evicted.end(), entries_, entry);
}

u64 PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace reprise::lazy
