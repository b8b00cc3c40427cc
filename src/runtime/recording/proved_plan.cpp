#include "runtime/recording/proved_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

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

// Only launches outside loops come here, and no loop rewrites their words.
bool ProvedPlan::is_safe(u32 step) const {
  return checked_->notes[step].kernel->unchecked_twin()->is_safe(std::get<PlanLaunch>(checked_->plan->steps[step].work),
                                                                 asked_);
}

bool ProvedPlan::is_asked_safe() {
  is_due_.assign(unchecked_steps_.size(), false);
  for (const Watched& word : watched_) {
    if (((asked_[word.slot] ^ proved_[word.slot]) & word.mask) == 0) continue;
    for (const u32 user : word.users) {
      if (is_due_[user]) continue;
      is_due_[user] = true;
      if (!is_safe(unchecked_steps_[user])) return false;
    }
  }
  return true;
}

bool ProvedPlan::are_all_safe(const Tape::Values& values) {
  for (const Watched& word : watched_) asked_[word.slot] = values[checked_->words[word.slot].node];
  const bool are_safe = is_asked_safe();
  for (Watched& word : watched_) {
    const u64 change = are_safe ? (asked_[word.slot] - proved_[word.slot]) & word.mask : 0;
    word.steady_change = std::exchange(word.change, change) == change ? change : 0;
    if (are_safe) proved_[word.slot] = asked_[word.slot];
  }
  return are_safe;
}

void ProvedPlan::prove_ahead() {
  const std::lock_guard lock(mutex_);
  for (Watched& word : watched_) asked_[word.slot] = proved_[word.slot] + std::exchange(word.steady_change, 0);
  // Each kernel remembers the launches that were proved.
  static_cast<void>(is_asked_safe());
}

void ProvedPlan::watch_words() {
  std::map<Slot, Watched> found;
  for (u32 user = 0; user < unchecked_steps_.size(); ++user) {
    const u32 step = unchecked_steps_[user];
    const auto& launch = std::get<PlanLaunch>(checked_->plan->steps[step].work);
    const auto watch = [&](Slot slot, u64 mask) {
      if (checked_->plan->is_constant(slot)) return;
      Watched& word = found.try_emplace(slot, Watched{slot}).first->second;
      word.mask |= mask;
      word.users.push_back(user);
    };
    for (const auto& [position, mask] : checked_->notes[step].kernel->unchecked_twin()->inputs()) {
      watch(launch.arguments[position], mask);
    }
    for (const Slot count : launch.counts) watch(count, ~u64{0});
  }
  for (auto& [slot, word] : found) watched_.push_back(std::move(word));
}

void ProvedPlan::build(DeviceState& device, const Tape::Values& values) {
  // An address in the arena is given from its start, which is aligned for any access.
  for (const ReplayWord& word : checked_->words) asked_.push_back(values[word.node]);
  asked_.insert(asked_.end(), checked_->plan->constants.begin(), checked_->plan->constants.end());
  auto built = std::make_shared<BuiltPlan>(*checked_);
  built->plan = std::make_shared<Plan>(*checked_->plan);
  std::vector<u32> steps;
  std::vector<PlanStep> launches;
  std::vector<std::shared_ptr<DeviceKernel>> kernels;
  std::vector<Variant> variants;
  for (u32 step = 0; step < built->notes.size(); ++step) {
    StepNote& note = built->notes[step];
    if (!has_twin(note) || !note.kernel->unchecked_twin()->kernel() || !is_safe(step)) continue;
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
  std::unique_ptr<Executable> executable = device.backend->instantiate(built->plan);
  optimiser_ = Optimiser::make(device, built, optimising_);
  unchecked_steps_ = std::move(steps);
  proved_ = asked_;
  watch_words();
  executable_ = std::move(executable);
}

Executable* ProvedPlan::choose(const std::shared_ptr<DeviceState>& device, const Tape::Values& values) {
  const std::lock_guard lock(mutex_);
  // A recording that is replayed only once compiles nothing more.
  if (++replays_ == (optimising_ == Optimising::when_hot ? 2 : 1)) {
    try {
      build(*device, values);
    } catch (const Error& error) {
      // The plan with its checks computes the same, so no replay fails for this.
      failure_ = fmt::format("forced bounds checks are kept, since the plan without them failed: {}", error.what());
    }
  }
  if (!executable_ || !are_all_safe(values)) return nullptr;
  Executable* const optimised = optimiser_ ? optimiser_->choose(device, values) : nullptr;
  return optimised != nullptr ? optimised : executable_.get();
}

std::optional<std::string> ProvedPlan::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

std::string ProvedPlan::explain() const {
  const std::lock_guard lock(mutex_);
  if (failure_) return *failure_ + "\n";
  if (!executable_) return {};
  return fmt::format("{} launches run without bounds checks in each replay that is proved to need none\n",
                     unchecked_steps_.size());
}

}  // namespace reprise::detail
