// `stats` speaks for the whole process, so this is the one list of what is resident. It owns nothing.

#include "graph/residency/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/warning.hpp"

namespace reprise::graph {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<detail::Residency>> residencies;
  std::vector<std::weak_ptr<const AnyBuffer>> callers_arrays;
  std::optional<u32> warn_above = 16;
};

// Never destroyed, so that a global's destructor may still use graphs.
Registry& registry() {
  static Registry* const kRegistry = std::make_unique<Registry>().release();
  return *kRegistry;
}

// Adds `added` unless it is null, forgets the dead, and gives the living.
template <class T>
std::vector<std::shared_ptr<T>> living(std::vector<std::weak_ptr<T>>& list, const std::shared_ptr<T>& added = nullptr) {
  std::vector<std::shared_ptr<T>> alive;
  const std::lock_guard lock(registry().mutex);
  if (added) list.push_back(added);
  alive.reserve(list.size());
  for (const std::weak_ptr<T>& each : list) {
    if (std::shared_ptr<T> object = each.lock()) alive.push_back(std::move(object));
  }
  list.assign(alive.begin(), alive.end());
  return alive;
}

}  // namespace

void register_residency(const Stream& stream, const std::shared_ptr<detail::Residency>& residency) {
  const auto count = std::ranges::count_if(living(registry().residencies, residency), [&](const auto& other) {
    return !other->is_released() && other->device() == residency->device();
  });
  {
    const std::lock_guard lock(registry().mutex);
    if (!registry().warn_above || count <= *registry().warn_above) return;
    registry().warn_above.reset();
  }
  detail::warn(stream, fmt::format("graph: {} snapshots are resident on {}; drop or release those that you are done "
                                   "with, or call warn_above_resident_snapshots with a greater count",
                                   count, residency->device().info().name));
}

void warn_above_resident_snapshots(u32 count) {
  const std::lock_guard lock(registry().mutex);
  registry().warn_above = count;
}

std::shared_ptr<const AnyBuffer> register_array(const AnyBuffer& buffer) {
  if (!buffer) throw detail::bad_argument("register_array", "`buffer`", "a buffer", "an empty handle");
  auto owned = std::make_shared<const AnyBuffer>(buffer.slice(0, buffer.size()));
  living(registry().callers_arrays, owned);
  return owned;
}

ResidencyStats stats() {
  detail::refuse_if_forked("stats");
  ResidencyStats all;
  for (const auto& residency : living(registry().residencies)) {
    if (residency->is_released()) continue;
    const SnapshotStats& one = all.snapshots.emplace_back(residency->stats());
    all.buffers += one.buffers;
    all.bytes += one.bytes;
  }
  for (const auto& array : living(registry().callers_arrays)) {
    all.buffers += 1;
    all.bytes += array->size() * array->type().size_bytes;
  }
  return all;
}

}  // namespace reprise::graph
