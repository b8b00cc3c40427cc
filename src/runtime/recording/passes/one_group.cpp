#include "runtime/recording/passes/one_group.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/numbers.hpp"
#include "ir/passes/keep_in_shared.hpp"

namespace reprise::detail {
namespace {

// A size that a replay gives is rounded up to one of these, so few classes serve all.
constexpr std::array<u64, 3> kSizes{64, 256, 1024};
// Past this, an invocation's work outweighs a launch, and it matters what runs beside it and with how many registers.
constexpr u64 kMostLightInstructions = 600;
constexpr u32 kLargestHeavyGroup = 256;
constexpr u32 kSmallestGroup = 32;
constexpr u64 kMostCopiedBytes = 8192;

struct GroupSizes {
  u32 least;
  u32 most;
};

bool is_heavy(const DraftStep& step) {
  return step.effort.has_loops_of_its_own || step.effort.instructions > kMostLightInstructions;
}

std::optional<GroupSizes> group_sizes_for(Draft& draft, const DraftStep& step) {
  if (!draft.can_be_inlined(step)) return std::nullopt;
  const Slot count = step.launch.counts[0];
  const u32 own = step.code->kernel->options.group_size.x;
  const bool needs_own = step.code->habits.needs_own_group;
  if ((needs_own || is_heavy(step)) && !draft.sizes.is_at_most(count, invocations_in_unit(step), own)) {
    return std::nullopt;
  }
  if (needs_own) return GroupSizes{own, own};
  const std::optional<u64> bound = draft.sizes.bound(count, invocations_in_unit(step), kSizes);
  if (!bound) return std::nullopt;
  if (!is_heavy(step)) return GroupSizes{static_cast<u32>(*bound), static_cast<u32>(kSizes.back())};
  return GroupSizes{std::min(static_cast<u32>(*bound), own), std::max(own, kLargestHeavyGroup)};
}

bool depends_on(const DraftStep& step, const DraftStep& earlier) {
  return std::ranges::any_of(step.buffers, [&](const BufferUse& use) {
    return std::ranges::any_of(earlier.buffers, [&](const BufferUse& other) { return conflict(use, other); });
  });
}

}  // namespace

SmallRun find_small_run(Draft& draft, DraftSteps steps) {
  GroupSizes sizes{1, draft.device.backend->info().max_group_size};
  std::size_t length = 0;
  for (const DraftStep* last_heavy = nullptr; length < steps.size(); ++length) {
    const DraftStep& step = steps[length];
    const std::optional<GroupSizes> own = group_sizes_for(draft, step);
    if (!own || own->least > sizes.most || own->most < sizes.least) break;
    if (is_heavy(step)) {
      // Two that could run side by side still should.
      if (last_heavy != nullptr && !depends_on(step, *last_heavy) && !depends_on(step, steps[length - 1])) break;
      last_heavy = &step;
    }
    sizes = {std::max(sizes.least, own->least), std::min(sizes.most, own->most)};
  }
  return {length, std::min(sizes.most, std::max(std::bit_ceil(sizes.least), kSmallestGroup))};
}

void share_small_buffers(Draft& draft, Composer& composer) {
  ir::Kernel& kernel = composer.builder().kernel();
  const u64 taken_bytes = ir::habits_of(kernel).shared_bytes;
  const u64 most_bytes = draft.device.backend->info().max_shared_bytes;
  u64 room_bytes = std::min(kMostCopiedBytes, std::max(most_bytes, taken_bytes) - taken_bytes);
  for (const Composer::Exclusive& buffer : composer.exclusive_buffers()) {
    const u64 capacity = draft.sizes.bound(buffer.size, 1, kSizes).value_or(0);
    const u64 bytes = round_up(capacity * kernel.memories[buffer.memory].element.size_bytes, u64{16});
    if (capacity == 0 || bytes > room_bytes) continue;
    ir::keep_in_shared(kernel, buffer.memory, static_cast<u32>(capacity));
    room_bytes -= bytes;
  }
}

}  // namespace reprise::detail
