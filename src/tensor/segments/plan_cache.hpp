#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "tensor/kernels/kernel_store.hpp"
#include "tensor/planning/plan.hpp"

namespace reprise::lazy {

/// A device's plans, by their relative form. One key may have several, for different classes of sizes.
class PlanCache {
 public:
  static std::shared_ptr<PlanCache> of(const Device& device);

  struct Found {
    std::shared_ptr<const Plan> plan;
    bool is_hit = false;
    u64 compiles = 0;
  };
  /// A plan that serves `form`. Adding one leaves at most `capacity`.
  Found find(const Device& device, const RelativeForm& form, u32 capacity);

  [[nodiscard]] u64 size() const;

 private:
  struct Entry {
    u64 hash;
    std::vector<u64> key;
    std::shared_ptr<const Plan> plan;
  };
  using Entries = std::list<Entry>;

  void erase(Entries::iterator entry, Entries& evicted);

  KernelStore kernels_;
  mutable std::mutex mutex_;
  // The one used last is first.
  Entries entries_;
  std::unordered_multimap<u64, Entries::iterator> by_hash_;
};

}  // namespace reprise::lazy
