#pragma once

// A plan while passes work on it. It keeps the table and the arena of the plan that it came from, and its kernels are
// made of lowered ones, so each launch still reports faults and prints under its own number.

#include <map>
#include <string>

#include "ir/habits.hpp"
#include "runtime/recording/passes/size_class.hpp"
#include "runtime/recording/plan_builder.hpp"

namespace reprise::detail {

struct Code {
  std::shared_ptr<const ir::Kernel> kernel;
  ir::Habits habits;
  /// Null if a pass made it.
  std::shared_ptr<DeviceKernel> source = {};
  bool is_disjoint = false;
};

struct BufferUse {
  BufferNote note;
  /// Not set for a count, or for messages.
  std::optional<Slot> address = {};
  /// For a kernel's argument: the slot of its number of elements, their size, and `MemoryHabits::is_own`.
  std::optional<Slot> size = {};
  u32 element_bytes = 0;
  bool is_own = false;
};

/// What one invocation does.
struct Effort {
  u64 instructions = 0;
  /// Of the loops that passes made.
  u64 turns = 0;
  bool has_loops_of_its_own = false;
};

/// A launch, or else a loop.
struct DraftStep {
  PlanLaunch launch = {};
  const Code* code = nullptr;
  Effort effort = {};

  /// Of the plan that this came from.
  const PlanLoop* loop = nullptr;
  u32 swapped_pairs = 0;
  std::vector<DraftStep> body = {};

  std::vector<BufferUse> buffers = {};
  /// For `explain`.
  std::string description = {};
};

inline bool conflict(const BufferUse& first, const BufferUse& second) {
  const Extent& one = first.note.extent;
  const Extent& other = second.note.extent;
  return (one.writes || other.writes) && one.space == other.space && one.range.overlaps(other.range);
}

/// Calls `visit` on each use of `step`, and of all steps within it.
template <class Visit>
void for_each_buffer(const DraftStep& step, const Visit& visit) {
  for (const BufferUse& use : step.buffers) visit(use);
  for (const DraftStep& inner : step.body) for_each_buffer(inner, visit);
}

class Draft {
 public:
  /// For the replay whose `words` those are. Passes narrow `served` to the replays that their work suits.
  Draft(DeviceState& target, const BuiltPlan& built, std::vector<u64> words, SizeClass& served);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() = default;

  /// A launch of `kernel`, with no buffers noted.
  DraftStep launch_of(const std::shared_ptr<DeviceKernel>& kernel, PlanLaunch launch);
  /// Equal kernels are one `Code`. Null once the plan has as many as it may compile.
  const Code* adopt(ir::Kernel kernel, bool is_disjoint);
  /// Appends `values` to the table, and gives the slot of the first.
  Slot add_constants(std::span<const u64> values);
  Slot constant(u64 value);
  [[nodiscard]] bool holds(Slot slot, u64 value) const {
    return plan.is_constant(slot) && plan.constant(slot) == value;
  }

  /// For a launch as it was recorded.
  bool may_fault(const DraftStep& step);
  /// Whether a step is a launch that could be part of another, with a grid and groups on one axis.
  [[nodiscard]] bool can_be_inlined(const DraftStep& step) const;

  /// Compiles the new kernels, so it throws what a back end does. There is at least one step.
  std::shared_ptr<const Plan> finish();

  DeviceState& device;
  /// Has no steps.
  Plan plan;
  ReplaySizes sizes;
  const Slot table_size;
  /// Whether the driver ends loops early, after a number of turns that all loops of a kernel share.
  const bool cuts_loops;
  std::vector<DraftStep> steps;
  /// The descriptions of the launches that were dropped.
  std::vector<std::string> dropped;

 private:
  using Programs = std::map<const Code*, std::shared_ptr<Program>>;

  std::vector<DraftStep> read(const std::vector<PlanStep>& list, const std::vector<StepNote>& notes);
  static std::vector<PlanStep> write(const std::vector<DraftStep>& list, const Programs& programs);

  std::map<const DeviceKernel*, Code> recorded_;
  std::map<std::pair<ir::Hash, bool>, Code> made_;
  std::map<u64, Slot> constants_;
};

/// How many invocations one unit of a launch's count stands for.
inline u32 invocations_in_unit(const DraftStep& step) {
  return step.launch.unit == GridUnit::groups ? step.code->kernel->options.group_size.x : 1;
}

}  // namespace reprise::detail
