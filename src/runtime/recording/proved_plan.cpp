#include "runtime/recording/proved_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/process.hpp"
#include "runtime/recording/plan_programs.hpp"
#include "runtime/unchecked_twin.hpp"

namespace reprise::detail {
namespace {

// Checks cost most in long chains of short launches. Fewer are not worth compiling twice.
constexpr std::ptrdiff_t kLeastLaunches = 8;

bool has_twin(const StepNote& note) { return note.kernel && note.kernel->unchecked_twin() != nullptr; }

}  // namespace

std::shared_ptr<ProvedPlan> ProvedPlan::make(const DeviceState& device, const std::shared_ptr<const BuiltPlan>& built,
                                             Optimising optimising) {
  if (!may_optimise(device, optimising) || std::ranges::count_if(built->notes, has_twin) < kLeastLaunches) {
    return nullptr;
  }
  return share_while_drivers_live(std::make_unique<ProvedPlan>(built, optimising));
}

ProvedPlan::ProvedPlan(std::shared_ptr<const BuiltPlan> checked, Optimising optimising)
    : checked_(std::move(checked)), optimising_(optimising) {}

// An address in the arena is given from its start, which is aligned for any access. Only launches outside loops come
// here, and no loop rewrites their words.
u64 ProvedPlan::word(Slot slot, const Tape::Values& values) const {
  const Plan& plan = *checked_->plan;
  return plan.is_constant(slot) ? plan.constant(slot) : values[checked_->words[slot].node];
}

bool ProvedPlan::is_safe(u32 step, const Tape::Values& values) const {
  return checked_->notes[step].kernel->unchecked_twin()->is_safe(std::get<PlanLaunch>(checked_->plan->steps[step].work),
                                                                 [&](Slot slot) { return word(slot, values); });
}

bool ProvedPlan::are_all_safe(const Tape::Values& values) const {
  const auto is_as_before = [&](const Alignment& it) { return (word(it.slot, values) & it.mask) == it.bits; };
  return std::ranges::all_of(std::ranges::all_of(alignments_, is_as_before) ? distinct_steps_ : unchecked_steps_,
                             [&](u32 step) { return is_safe(step, values); });
}

// The layers of a model take their sizes from the same words, and differ only in their addresses.
void ProvedPlan::find_distinct_steps(const Tape::Values& values) {
  std::set<std::pair<const UncheckedTwin*, std::vector<u64>>> seen;
  for (const u32 step : unchecked_steps_) {
    const UncheckedTwin* twin = checked_->notes[step].kernel->unchecked_twin();
    const auto& launch = std::get<PlanLaunch>(checked_->plan->steps[step].work);
    std::vector<u64> key{static_cast<u64>(launch.unit), launch.counts[0], launch.counts[1], launch.counts[2]};
    for (const auto& [position, mask] : twin->inputs()) {
      const Slot slot = launch.arguments[position];
      key.push_back(mask == ~u64{0} ? slot
                                    : alignments_.emplace_back(Alignment{slot, mask, word(slot, values) & mask}).bits);
    }
    if (seen.emplace(twin, std::move(key)).second) distinct_steps_.push_back(step);
  }
}

void ProvedPlan::build(DeviceState& device, const Tape::Values& values) {
  auto built = std::make_shared<BuiltPlan>(*checked_);
  built->plan = std::make_shared<Plan>(*checked_->plan);
  std::vector<u32> steps;
  std::vector<PlanStep> launches;
  std::vector<std::shared_ptr<DeviceKernel>> kernels;
  std::vector<Variant> variants;
  for (u32 step = 0; step < built->notes.size(); ++step) {
    StepNote& note = built->notes[step];
    if (!has_twin(note) || !note.kernel->unchecked_twin()->kernel() || !is_safe(step, values)) continue;
    note.kernel = kernels.emplace_back(note.kernel->unchecked_twin()->kernel());
    variants.push_back(note.variant);
    launches.push_back(built->plan->steps[step]);
    steps.push_back(step);
    // The words that report a fault come last.
    const ir::Kernel& code = note.kernel->lowered().kernel;
    std::get<PlanLaunch>(launches.back().work).arguments.resize(ir::first_word(code, code.parameters.size()));
  }
  if (steps.empty()) return;
  compile_programs(launches, kernels, variants);
  for (std::size_t each = 0; each < steps.size(); ++each) built->plan->steps[steps[each]] = std::move(launches[each]);
  optimiser_ = Optimiser::make(device, built, optimising_);
  unchecked_steps_ = std::move(steps);
  find_distinct_steps(values);
  executable_ = device.backend->instantiate(built->plan);
}

Executable* ProvedPlan::choose(const std::shared_ptr<DeviceState>& device, const Tape::Values& values) {
  const std::lock_guard lock(mutex_);
  // A recording that is replayed only once compiles nothing more.
  if (++replays_ == (optimising_ == Optimising::when_hot ? 2 : 1)) {
    try {
      build(*device, values);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the plan with its checks computes the same
    }
  }
  if (!executable_ || !are_all_safe(values)) return nullptr;
  Executable* const optimised = optimiser_ ? optimiser_->choose(device, values) : nullptr;
  return optimised != nullptr ? optimised : executable_.get();
}

std::string ProvedPlan::explain() const {
  const std::lock_guard lock(mutex_);
  if (!executable_) return {};
  return fmt::format("{} launches run without bounds checks in each replay that is proved to need none\n",
                     unchecked_steps_.size());
}

}  // namespace reprise::detail
