#pragma once

// A plan, put in the order and the layout in which command buffers run it. See grid_kernels.hpp for regions and jobs.

#include <optional>

#include "backends/vulkan/grid_record.hpp"
#include "backends/vulkan/pipeline.hpp"

namespace reprise::vulkan {

struct ScheduledLaunch {
  const detail::PlanLaunch* launch = nullptr;
  /// Set if the grid is the same at each replay.
  std::optional<GridRecord> grid;
  /// The record that it is dispatched from, unless it is outside loops and has a `grid`.
  std::optional<detail::Slot> record;
  detail::Slot spilled = 0;
};

struct JobList {
  detail::Slot first = 0;
  u32 count = 0;
};

/// Launches with no barrier between them.
struct Wave {
  /// Run first, for the launches whose counts are on the device.
  JobList counts;
  std::vector<ScheduledLaunch> launches;
};

struct ScheduledLoop;

/// Waves, and then perhaps a loop. The last wave is that loop's `enter`, or else the `advance` of the loop around it.
struct Section {
  u64 region = 0;
  std::vector<Wave> waves;
  std::unique_ptr<ScheduledLoop> loop;
};

struct ScheduledLoop {
  const detail::PlanLoop* plan = nullptr;
  std::vector<Section> body;
  u64 region_after = 0;
  /// The turns in one batch, and the barriers that they take.
  u64 turns = 1;
  u64 barriers = 0;
  /// For a loop outside all others, the jobs for every record within it.
  JobList jobs;
};

/// The table holds the plan's words, and then `extra_words`.
struct Schedule {
  std::vector<Section> sections;
  std::vector<u64> extra_words;
  /// A launch for each grid with a count that the replay gives. Their records lie in a row.
  std::vector<const detail::PlanLaunch*> variable_grids;
  detail::Slot first_variable_record = 0;
  /// Holds the region that runs next.
  detail::Slot region = 0;
  bool uses_gate = false;
};

Schedule make_schedule(const detail::Plan& plan, const Features& features);

/// The grid of `launch`, where `words` are a replay's.
GridRecord grid_of(const detail::PlanLaunch& launch, const detail::Plan& plan, std::span<const u64> words,
                   const Features& features);

}  // namespace reprise::vulkan
