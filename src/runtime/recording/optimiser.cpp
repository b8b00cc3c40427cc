#include "runtime/recording/optimiser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "runtime/compile_pool.hpp"
#include "runtime/recording/passes/passes.hpp"

namespace reprise::detail {
namespace {

constexpr std::size_t kMostVersions = 8;
// A plan is hot after this many replays, if they came to this many launches.
constexpr u64 kHotReplays = 3;
constexpr u64 kHotLaunches = 512;
constexpr u64 kTurnsAssumed = 16;

u64 count_launches(const std::vector<StepNote>& notes) {
  u64 launches = 0;
  for (const StepNote& note : notes) {
    launches += note.kernel ? 1 : kTurnsAssumed * std::min(count_launches(note.body) + 1, kHotLaunches);
  }
  return launches;
}

void run_passes(Draft& draft, Optimising optimising) {
  drop_dead_launches(draft);
  fuse_launches(draft);
  // On a CPU a launch costs less than a barrier.
  if (draft.device.backend->info().kind == DeviceKind::cpu && optimising != Optimising::everywhere) return;
  merge_small_loops(draft);
  merge_small_launches(draft);
}

bool has_new_code(const std::vector<DraftStep>& steps) {
  return std::ranges::any_of(
      steps, [](const DraftStep& step) { return step.loop != nullptr ? has_new_code(step.body) : !step.code->source; });
}

// A back end takes no plan without steps, and a recording that does nothing is not worth a special case.
bool has_changed(const Draft& draft) {
  return !draft.steps.empty() && (!draft.dropped.empty() || has_new_code(draft.steps));
}

std::string describe(const std::vector<DraftStep>& steps, const std::string& indent) {
  std::string text;
  for (auto step = steps.begin(); step != steps.end();) {
    const auto next = std::find_if(step + 1, steps.end(), [&](const DraftStep& other) {
      return step->loop != nullptr || other.description != step->description;
    });
    text += indent + (next - step > 1 ? fmt::format("{} x ", next - step) : "") + step->description + "\n" +
            describe(step->body, indent + "  ");
    step = next;
  }
  return text;
}

std::string describe(const Draft& draft) {
  if (!has_changed(draft)) return "  as recorded\n";
  std::string text = describe(draft.steps, "  ");
  for (const std::string& name : draft.dropped) text += "  dropped " + name + "\n";
  return text;
}

}  // namespace

bool may_optimise(const DeviceState& device, Optimising optimising) {
  // Checked mode holds each launch to account, a server plans for itself, and the reference back end is the oracle.
  return optimising != Optimising::never && !device.options.checked && device.forwarder == nullptr &&
         (device.backend->lowering().optimise || optimising == Optimising::everywhere);
}

std::shared_ptr<Optimiser> Optimiser::make(const DeviceState& device, const std::shared_ptr<const BuiltPlan>& built,
                                           Optimising optimising) {
  if (!may_optimise(device, optimising) || count_launches(built->notes) < 2) return nullptr;
  return share_while_drivers_live(std::make_unique<Optimiser>(built, optimising));
}

Optimiser::Optimiser(std::shared_ptr<const BuiltPlan> built, Optimising optimising)
    : built_(std::move(built)), optimising_(optimising), launches_(count_launches(built_->notes)) {}

Executable* Optimiser::choose(const std::shared_ptr<DeviceState>& device, const Tape::Values& values) {
  const auto word = [&](Slot slot) { return values[built_->words[slot].node]; };
  std::unique_lock lock(mutex_);
  for (const Version& version : versions_) {
    if (version.sizes.contains(word)) return version.executable.get();
  }
  if (is_busy_ || versions_.size() == kMostVersions) return nullptr;
  last_words_.resize(built_->words.size());
  for (Slot slot = 0; slot < last_words_.size(); ++slot) last_words_[slot] = word(slot);
  const bool waits = optimising_ != Optimising::when_hot;
  ++misses_;
  if (!waits && (misses_ < kHotReplays || misses_ * launches_ < kHotLaunches)) return nullptr;

  misses_ = 0;
  is_busy_ = true;
  std::vector<u64> words = last_words_;
  lock.unlock();
  if (waits) return add_version(*device, std::move(words));
  compile_in_background([weak_device = std::weak_ptr(device), weak = weak_from_this(), words = std::move(words)] {
    // In this order, since programs must go before their back end.
    const std::shared_ptr<DeviceState> owner = weak_device.lock();
    const std::shared_ptr<Optimiser> self = owner ? weak.lock() : nullptr;
    if (self) self->add_version(*owner, words);
  });
  return nullptr;
}

Executable* Optimiser::add_version(DeviceState& device, std::vector<u64> words) {
  Version version;
  try {
    Draft draft(device, *built_, std::move(words), version.sizes);
    run_passes(draft, optimising_);
    version.description = describe(draft);
    if (has_changed(draft)) version.executable = device.backend->instantiate(draft.finish());
  } catch (const std::exception& error) {
    // The plan as it was built computes the same, so no replay fails for this.
    version.description = fmt::format("  as recorded, since optimising failed: {}\n", error.what());
  }
  const std::lock_guard lock(mutex_);
  is_busy_ = false;
  return versions_.emplace_back(std::move(version)).executable.get();
}

std::string Optimiser::explain(DeviceState& device) const {
  std::unique_lock lock(mutex_);
  std::string text;
  for (const Version& version : versions_) {
    text += (text.empty() ? "optimised:\n" : "optimised for other sizes:\n") + version.description;
  }
  if (!text.empty()) return text;
  std::vector<u64> words = last_words_;
  text = last_words_.empty() ? "not yet optimised; at any size it can become:\n"
                             : "not yet optimised; at the sizes of its last replay it will become:\n";
  lock.unlock();
  SizeClass sizes;
  Draft draft(device, *built_, std::move(words), sizes);
  run_passes(draft, optimising_);
  return text + describe(draft);
}

std::string describe_plan(DeviceState& device, const BuiltPlan& built) {
  SizeClass sizes;
  return describe(Draft(device, built, {}, sizes).steps, "  ");
}

}  // namespace reprise::detail
