#include "tensor/segments/early_start.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "tensor/planning/plan.hpp"

namespace reprise::lazy {
namespace {

// With fewer launches or inputs, the time that could overlap is about that of two more replays.
constexpr u64 kLeastLaunches = 32;
constexpr u64 kLeastInputs = 32;
// Only their ratios matter. They are those of an H100 behind a Xeon.
constexpr f64 kHostMicrosecondsForAnOp = 0.45;
constexpr f64 kMicrosecondsForALaunch = 1.4;
constexpr f64 kMicrosecondsForALaunchBehindABarrier = 3.5;
constexpr f64 kBytesInAMicrosecond = 3e6;
// A smaller part would end before the next had been bound and issued.
constexpr std::array kLeastShares{1.0 / 16, 1.0 / 4};

f64 microseconds_for_a_launch(const DeviceInfo& device) {
  const std::string_view name = std::string_view(device.name).substr(device.name.rfind('/') + 1);
  return name.starts_with("vulkan") ? kMicrosecondsForALaunchBehindABarrier : kMicrosecondsForALaunch;
}

/// The shares of the step to cut at, so that the device works on each part while the host calls the next.
std::array<f64, 2> shares_for(const Segment& segment, const Plan& plan, const DeviceInfo& info) {
  f64 bytes = 0;
  for (std::size_t index = 0; index < plan.buffers().size(); ++index) {
    bytes +=
        static_cast<f64>(segment.slots[plan.buffers()[index].slot].count) * plan.parameters()[index].type.size_bytes;
  }
  const f64 device = microseconds_for_a_launch(info) * static_cast<f64>(plan.launches()) + bytes / kBytesInAMicrosecond;
  const f64 growth = std::max(device / (kHostMicrosecondsForAnOp * segment.form.op_count), 0.5);
  const f64 first = 1 / (1 + growth + growth * growth);
  return {std::max(first, kLeastShares[0]), std::max(first * (1 + growth), kLeastShares[1])};
}

/// The numbers of ops after which a cut would change no kernel: none spans it, and each array that a tensor views
/// then is one that the plan stores anyway.
std::vector<u32> find_seams(const Segment& segment, const Plan& plan) {
  const u32 ops = segment.form.op_count;
  std::vector<i32> changes(ops + 2);
  for (u32 index = 0; index < segment.slots.size(); ++index) {
    const Segment::Slot& slot = segment.slots[index];
    if (slot.is_input || plan.stores(index)) continue;
    ++changes[slot.named_at + 1];
    --changes[std::clamp(slot.dropped_at, slot.named_at + 1, ops)];
  }
  std::vector<u32> seams;
  i32 unstored = 0;
  for (u32 before = 1; before < ops; ++before) {
    unstored += changes[before];
    if (unstored == 0 && plan.parts_after(before)) seams.push_back(before);
  }
  return seams;
}

}  // namespace

void EarlyStart::note(const Op& op) {
  // A prompt and a single token differ only in their sizes, and yet are fused differently.
  u32 digest = static_cast<u8>(op.code);
  for (const i64 size : op.shape) digest = 3 * digest + (size == 1 ? 1 : 2);
  step_.push_back(digest);
}

bool EarlyStart::is_as_known() const { return std::equal(step_.begin(), step_.end(), known_.begin()); }

void EarlyStart::pass_cut() {
  was_cut_ = true;
  const auto next = std::ranges::upper_bound(cuts_, next_cut_);
  next_cut_ = next == cuts_.end() ? kNever : *next;
}

void EarlyStart::learn(const Segment& segment, const Plan& plan, const DeviceInfo& device) {
  const bool is_whole_step = segment.form.op_count == step_.size();
  if (!is_whole_step || plan.launches() < kLeastLaunches || segment.summary().inputs < kLeastInputs) return;
  if (step_ == known_) return;
  known_ = step_;
  cuts_.clear();
  const std::vector<u32> seams = find_seams(segment, plan);
  if (seams.empty()) return;
  for (const f64 share : shares_for(segment, plan, device)) {
    const auto wanted = static_cast<i64>(share * segment.form.op_count);
    const u32 nearest = std::ranges::min(seams, {}, [&](u32 seam) { return std::abs(seam - wanted); });
    if (std::abs(nearest - wanted) <= wanted / 2 && (cuts_.empty() || cuts_.back() < nearest)) cuts_.push_back(nearest);
  }
}

void EarlyStart::end_step(bool ends_in_read) {
  last_was_cut_ = std::exchange(was_cut_, false);
  // Another step that only starts alike, as a model with fewer layers does, must run whole to get cuts of its own.
  if (last_was_cut_ && step_ != known_) {
    known_.clear();
    cuts_.clear();
  }
  step_.clear();
  next_cut_ = ends_in_read && !cuts_.empty() ? cuts_.front() : kNever;
}

void EarlyStart::note_failure() {
  if (!last_was_cut_) next_cut_ = kNever;
}

}  // namespace reprise::lazy
