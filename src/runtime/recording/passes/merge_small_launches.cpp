#include "runtime/recording/passes/one_group.hpp"
#include "runtime/recording/passes/passes.hpp"

namespace reprise::detail {
namespace {

std::optional<DraftStep> join(Draft& draft, DraftSteps run) {
  const SmallRun small = find_small_run(draft, run);
  if (small.length != run.size()) return std::nullopt;
  Composer composer(draft, "merged_launches", Composer::Form::one_group, small.group_size);
  composer.add(run);
  composer.note_buffers(run);
  if (composer.effort().turns > 0) share_small_buffers(draft, composer);
  return composer.finish("merged [" + describe_launches(run) + "]");
}

void merge(Draft& draft, std::vector<DraftStep>& steps) {
  for (DraftStep& step : steps) merge(draft, step.body);
  // To ask the size of a launch that has nothing to join would only divide the class of sizes.
  const auto length_of_run = [&](DraftSteps rest) {
    return rest.size() > 1 && draft.can_be_inlined(rest[1]) ? find_small_run(draft, rest).length : 0;
  };
  replace_runs(steps, length_of_run, [&](DraftSteps run) { return join(draft, run); });
}

}  // namespace

void merge_small_launches(Draft& draft) { merge(draft, draft.steps); }

}  // namespace reprise::detail
