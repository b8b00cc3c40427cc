#include <algorithm>
#include <set>
#include <utility>

#include "runtime/recording/passes/passes.hpp"

namespace reprise::detail {
namespace {

using Temporaries = std::set<u32>;

bool is_dead(Draft& draft, const DraftStep& step, const Temporaries& read_later) {
  if (std::ranges::any_of(step.launch.counts, [&](Slot count) { return draft.holds(count, 0); })) return true;
  const auto is_seen = [&](const BufferUse& use) {
    return use.note.extent.writes && (!use.note.temporary || read_later.contains(*use.note.temporary));
  };
  return std::ranges::none_of(step.buffers, is_seen) && !draft.may_fault(step);
}

void sweep(Draft& draft, std::vector<DraftStep>& steps, Temporaries& read_later) {
  for (std::vector<DraftStep> old = std::exchange(steps, {}); !old.empty(); old.pop_back()) {
    DraftStep& step = old.back();
    if (step.loop == nullptr && is_dead(draft, step, read_later)) {
      draft.dropped.push_back(step.description);
      continue;
    }
    // All that a loop reads, the next turn reads too.
    for_each_buffer(step, [&](const BufferUse& use) {
      if (use.note.reads && use.note.temporary) read_later.insert(*use.note.temporary);
    });
    sweep(draft, step.body, read_later);
    steps.push_back(std::move(step));
  }
  std::ranges::reverse(steps);
}

}  // namespace

void drop_dead_launches(Draft& draft) {
  Temporaries read_later;
  sweep(draft, draft.steps, read_later);
  std::ranges::reverse(draft.dropped);
}

}  // namespace reprise::detail
