#include "graph/residency/residency.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <utility>

#include "base/allowance.hpp"
#include "graph/residency/registry.hpp"

namespace reprise::detail {
namespace {

using namespace graph;

Error refusal(std::string_view call, std::span<const ArrayRequest* const> requests, const UploadPlan& plan,
              const UploadLimits& limits, const std::string& budget) {
  std::string names;
  for (const ArrayRequest* request : requests) names += (names.empty() ? "" : ", ") + request->name;
  const bool is_buffer = plan.kind == UploadKind::past_largest_buffer;
  const u64 limit_bytes = is_buffer ? limits.max_buffer_bytes : limits.budget_bytes;
  return {ErrorCode::too_large,
          fmt::format("{}: expected the graph's {} to fit {} of {} bytes{}, but {} bytes are needed{}", call, names,
                      is_buffer ? "buffers" : "a remaining memory budget", limit_bytes, is_buffer ? "" : budget,
                      plan.size_bytes,
                      std::ranges::any_of(requests, &ArrayRequest::allows_windows) ? ", even in windows"
                                                                                   : ", and this cannot use windows"),
          "graph", fmt::format("at most {} bytes", limit_bytes), fmt::format("{} bytes", plan.size_bytes)};
}

// Why the remaining budget is less than the caller gave.
std::string describe_budget(u64 given_bytes, u64 remaining_bytes, u64 scratch_bytes) {
  if (given_bytes == 0 || given_bytes == remaining_bytes) return "";
  return fmt::format(" (of {} bytes in all{})", given_bytes,
                     scratch_bytes == 0 ? "" : fmt::format(", with {} for working memory", scratch_bytes));
}

}  // namespace

void Residency::require_not_released(std::string_view call) const {
  if (is_released_) throw Error(ErrorCode::disposed, fmt::format("{}: the graph was released while in use", call));
}

std::optional<PlacedArray> Residency::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.array);
}

std::vector<PlacedArray> Residency::place(std::string_view call, const Stream& stream,
                                          std::span<const ArrayRequest> requests, const MemoryLimits& limits,
                                          u64 scratch_bytes) {
  std::vector<PlacedArray> placed;
  bool is_first_upload = false;
  {
    const std::lock_guard lock(making_);
    require_not_released(call);
    std::vector<const ArrayRequest*> missing;
    std::vector<HostArray> arrays;
    for (const ArrayRequest& request : requests) {
      const std::optional<PlacedArray> known = find(request.name);
      if (known && !known->is_streamed() && (known->is_whole() || request.allows_windows)) continue;
      if (std::ranges::count(missing, request.name, &ArrayRequest::name) > 0) continue;
      // A streamed array is planned anew, since the limits or the free memory may have changed.
      if (const std::optional<HostArray> array = known && known->is_streamed() ? known->streamed : request.make()) {
        missing.push_back(&request);
        arrays.push_back(*array);
      }
    }
    if (!missing.empty()) {
      add(call, stream, missing, arrays, limits, scratch_bytes);
      is_first_upload = !std::exchange(is_registered_, true);
    }
    for (const ArrayRequest& request : requests) placed.push_back(find(request.name).value_or(PlacedArray()));
    require_not_released(call);
  }
  // This may call the user's sink, so no lock is held.
  if (is_first_upload) register_residency(stream, shared_from_this());
  return placed;
}

UploadLimits Residency::limits_now(const MemoryLimits& limits, u64 scratch_bytes) {
  const auto least = [](u64 given, u64 most) { return given == 0 ? most : std::min(given, most); };
  const auto left = [](u64 all, u64 used) { return all - std::min(all, used); };
  const DeviceInfo& info = device_.info();
  const u64 held_bytes = stats().bytes;
  const u64 free_bytes =
      left(least(device_.options().memory_limit_bytes, info.memory_bytes), device_.memory_stats().live_bytes);
  // Without a budget, at least the last quarter is for the algorithm's own buffers.
  u64 budget_bytes = limits.budget_bytes == 0 ? left(free_bytes, std::max(free_bytes / 4, scratch_bytes))
                                              : left(limits.budget_bytes, held_bytes + scratch_bytes);
  if (const auto allowance = ScopedAllowance::current()) budget_bytes = std::min(budget_bytes, allowance->left_bytes());
  return {.max_buffer_bytes = least(limits.max_buffer_bytes, info.max_buffer_bytes), .budget_bytes = budget_bytes};
}

void Residency::add(std::string_view call, const Stream& stream, std::span<const ArrayRequest* const> requests,
                    std::span<const HostArray> arrays, const MemoryLimits& limits, u64 scratch_bytes) {
  std::vector<ArrayShape> shapes;
  shapes.reserve(arrays.size());
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    shapes.push_back({arrays[index].size(), arrays[index].type.size_bytes, requests[index]->allows_windows,
                      requests[index]->is_hot});
  }
  const UploadLimits allowed = limits_now(limits, scratch_bytes);
  const UploadPlan plan = plan_upload(shapes, allowed);
  if (plan.kind == UploadKind::past_budget || plan.kind == UploadKind::past_largest_buffer) {
    throw refusal(call, requests, plan, allowed,
                  describe_budget(limits.budget_bytes, allowed.budget_bytes, scratch_bytes));
  }
  std::vector<PlacedArray> placed = upload(stream, arrays, shapes, plan);

  const std::lock_guard lock(mutex_);
  require_not_released(call);
  for (std::size_t index = 0; index < placed.size(); ++index) {
    Entry entry{.array = std::move(placed[index])};
    entry.array.uploaded_bytes = uploaded_bytes_;
    if (plan.kind != UploadKind::arena && !entry.array.is_streamed()) {
      entry.buffers = entry.array.parts.size();
      entry.size_bytes = shapes[index].size_bytes();
    } else if (plan.kind == UploadKind::arena && index == 0) {
      entry.buffers = 1;
      entry.size_bytes = plan.size_bytes;
    }
    if (requests[index]->owner) entry.owner = requests[index]->owner;
    *uploaded_bytes_ += entry.size_bytes;
    entries_[requests[index]->name] = std::move(entry);
  }
}

std::shared_ptr<const void> Residency::keep(std::string_view call, const std::string& name,
                                            FunctionRef<std::shared_ptr<const void>()> make) {
  const std::lock_guard making(making_);
  std::unique_lock lock(mutex_);
  require_not_released(call);
  if (const auto found = kept_.find(name); found != kept_.end()) return found->second;
  lock.unlock();
  std::shared_ptr<const void> object = make();
  lock.lock();
  require_not_released(call);
  return kept_[name] = std::move(object);
}

void Residency::drop_orphans() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.owner && entry.second.owner->expired(); });
}

void Residency::release() {
  // Declared before the lock, so that what they get is destroyed after it.
  decltype(entries_) entries;
  decltype(kept_) kept;
  const std::lock_guard lock(mutex_);
  is_released_ = true;
  entries.swap(entries_);
  kept.swap(kept_);
}

SnapshotStats Residency::stats() {
  drop_orphans();
  SnapshotStats stats{.snapshot_id = snapshot_id_, .device = device_.info().name, .uploaded_bytes = *uploaded_bytes_};
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    stats.buffers += entry.buffers;
    stats.bytes += entry.size_bytes;
  }
  return stats;
}

}  // namespace reprise::detail

namespace reprise::graph {

std::shared_ptr<detail::Residency> Residencies::on(const Device& device, u64 snapshot_id) {
  const std::lock_guard lock(mutex_);
  for (const auto& residency : residencies_) {
    if (residency->device() == device) return residency;
  }
  return residencies_.emplace_back(std::make_shared<detail::Residency>(snapshot_id, device));
}

void Residencies::drop_orphans() {
  const std::lock_guard lock(mutex_);
  for (const auto& residency : residencies_) residency->drop_orphans();
}

void Residencies::release() {
  const std::lock_guard lock(mutex_);
  for (const auto& residency : residencies_) residency->release();
  residencies_.clear();
}

}  // namespace reprise::graph
