#pragma once

// What the driver needs to know of a launch in a plan. `words` are those of one replay.

#include <algorithm>

#include "backends/cuda/program.hpp"

namespace reprise::cuda {

inline const Program& program_of(const detail::PlanLaunch& launch) {
  return static_cast<const Program&>(*launch.program);
}

inline u64 value_of(detail::Slot slot, const detail::Plan& plan, std::span<const u64> words) {
  return plan.is_constant(slot) ? plan.constant(slot) : words[slot];
}

inline u32 blocks_for(const detail::PlanLaunch& launch, const detail::Plan& plan, std::span<const u64> words) {
  std::array<u64, 3> counts{};
  std::ranges::transform(launch.counts, counts.begin(), [&](detail::Slot slot) { return value_of(slot, plan, words); });
  return program_of(launch).blocks_for(launch.unit, counts, launch.count_address.has_value());
}

inline ReplayedHeader header_of(const detail::PlanLaunch& launch, detail::Address table) {
  return {.table = table,
          .counts = {launch.counts[0], launch.counts[1], launch.counts[2]},
          .count_address = launch.count_address.value_or(kNoSlot),
          .counts_groups = launch.unit == detail::GridUnit::groups ? 1U : 0U,
          .loads_early = std::ranges::includes(launch.unchanging, program_of(launch).early_buffers()) ? 1U : 0U};
}

}  // namespace reprise::cuda
