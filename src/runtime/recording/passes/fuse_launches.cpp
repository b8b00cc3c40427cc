#include <algorithm>

#include "ir/passes/keep_in_register.hpp"
#include "runtime/recording/passes/composer.hpp"
#include "runtime/recording/passes/passes.hpp"

namespace reprise::detail {
namespace {

// A longer kernel, or one that loops, spends little of its time on what fusing saves, and would cost others registers.
constexpr u64 kMostInstructions = 1000;
// Each new launch is held against them all.
constexpr std::size_t kMostBuffersInRun = 256;

u32 group_size_of(const DraftStep& step) { return step.code->kernel->options.group_size.x; }

bool have_same_grid(const DraftStep& first, const DraftStep& next) {
  const PlanLaunch& one = first.launch;
  const PlanLaunch& other = next.launch;
  if (one.unit != other.unit || one.counts != other.counts || one.count_address != other.count_address) return false;
  return group_size_of(first) == group_size_of(next) ||
         (one.unit == GridUnit::threads && !next.code->habits.sees_groups);
}

bool are_the_same_elements(const BufferUse& first, const BufferUse& second) {
  return first.is_own && second.is_own && first.address == second.address &&
         first.element_bytes == second.element_bytes;
}

void count_temporaries(DraftSteps steps, std::map<u32, u64>& uses) {
  for (const DraftStep& step : steps) {
    for_each_buffer(step, [&](const BufferUse& use) {
      if (use.note.temporary) ++uses[*use.note.temporary];
    });
  }
}

class Fuser {
 public:
  explicit Fuser(Draft& draft) : draft_(draft) { count_temporaries(draft.steps, uses_); }

  void fuse(std::vector<DraftStep>& steps, bool is_in_loop) {
    for (DraftStep& step : steps) fuse(step.body, true);
    replace_runs(
        steps, [&](DraftSteps rest) { return length_of_run(rest); },
        [&](DraftSteps run) { return join(run, is_in_loop); });
  }

 private:
  [[nodiscard]] bool is_simple(const DraftStep& step) const {
    if (!draft_.can_be_inlined(step)) return false;
    const ir::Habits& habits = step.code->habits;
    return !habits.needs_own_group && !habits.has_loops && habits.instructions <= kMostInstructions &&
           !step.code->source->can_print();
  }

  std::size_t length_of_run(DraftSteps steps) {
    std::vector<const BufferUse*> earlier;
    bool may_fault = false;
    std::size_t length = 0;
    for (; length < steps.size() && earlier.size() < kMostBuffersInRun; ++length) {
      const DraftStep& step = steps[length];
      if (!is_simple(step) || !have_same_grid(steps.front(), step)) break;
      const auto crosses_invocations = [&](const BufferUse& use) {
        return std::ranges::any_of(earlier, [&](const BufferUse* other) {
          return conflict(use, *other) && !are_the_same_elements(use, *other);
        });
      };
      if (std::ranges::any_of(step.buffers, crosses_invocations)) break;
      // With two that may, one invocation could report the later launch's fault before another meets the earlier's.
      if (draft_.may_fault(step) && std::exchange(may_fault, true)) break;
      for (const BufferUse& use : step.buffers) {
        const auto is_same = [&](const BufferUse* other) {
          const Extent& known = other->note.extent;
          return use.address == other->address && use.is_own == other->is_own &&
                 use.element_bytes == other->element_bytes && use.note.extent.space == known.space &&
                 use.note.extent.range == known.range && use.note.extent.writes == known.writes;
        };
        if (std::ranges::none_of(earlier, is_same)) earlier.push_back(&use);
      }
    }
    return length;
  }

  /// Whether only `run` uses the temporaries that it has at `address`, and it has nothing else there.
  [[nodiscard]] bool is_private(DraftSteps run, Slot address) const {
    std::map<u32, u64> uses;
    count_temporaries(run, uses);
    return std::ranges::all_of(run, [&](const DraftStep& step) {
      return std::ranges::all_of(step.buffers, [&](const BufferUse& use) {
        const std::optional<u32> temporary = use.note.temporary;
        return use.address != address || (temporary && uses.at(*temporary) == uses_.at(*temporary));
      });
    });
  }

  std::optional<DraftStep> join(DraftSteps run, bool is_in_loop) {
    const auto sized = std::ranges::find_if(run, [](const DraftStep& step) { return step.code->habits.sees_groups; });
    Composer composer(draft_, "fused_launches", Composer::Form::same_grid,
                      group_size_of(sized != run.end() ? *sized : run.front()));
    composer.add(run);
    composer.note_buffers(run);
    for (const Composer::Exclusive& buffer : composer.exclusive_buffers()) {
      if (!buffer.is_own) continue;
      ir::keep_in_register(composer.builder().kernel(), buffer.memory, is_in_loop || !is_private(run, buffer.address));
    }
    std::optional<DraftStep> fused = composer.finish("fused [" + describe_launches(run) + "]");
    if (!fused) return std::nullopt;
    fused->launch.unit = run.front().launch.unit;
    fused->launch.counts = run.front().launch.counts;
    fused->launch.count_address = run.front().launch.count_address;
    return fused;
  }

  Draft& draft_;
  /// For each temporary, how often the plan's steps name it.
  std::map<u32, u64> uses_;
};

}  // namespace

void fuse_launches(Draft& draft) { Fuser(draft).fuse(draft.steps, false); }

}  // namespace reprise::detail
