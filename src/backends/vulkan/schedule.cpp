#include "backends/vulkan/schedule.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "backends/vulkan/grid_kernels.hpp"

namespace reprise::vulkan {
namespace {

using detail::Plan;
using detail::PlanLaunch;
using detail::PlanLoop;
using detail::PlanStep;
using detail::Slot;

/// A batch pays for one look from the host, and the turns in it after the last still take their barriers.
constexpr u64 kBarriersInBatch = 48;

const Pipeline& pipeline_of(const PlanLaunch& launch) { return static_cast<const Pipeline&>(*launch.program); }

template <class Visit>
void for_each_launch(const std::vector<PlanStep>& steps, const Visit& visit) {
  for (const PlanStep& step : steps) {
    const auto* loop = std::get_if<PlanLoop>(&step.work);
    visit(loop != nullptr ? loop->enter : std::get<PlanLaunch>(step.work));
    if (loop == nullptr) continue;
    for_each_launch(loop->body, visit);
    visit(loop->advance);
  }
}

class Scheduler {
 public:
  Scheduler(const Plan& plan, const Features& features) : plan_(plan), features_(features) {}

  Schedule run() {
    schedule_.first_variable_record = next_slot();
    for_each_launch(plan_.steps, [&](const PlanLaunch& launch) {
      if (is_constant(launch) || sources_.contains(key_of(launch))) return;
      sources_[key_of(launch)] = append(GridRecord{});
      schedule_.variable_grids.push_back(&launch);
    });
    schedule_.region = append(std::array{kOutsideLoops});
    schedule_.sections = lay_out(plan_.steps, nullptr);
    return std::move(schedule_);
  }

 private:
  using GridKey = std::tuple<std::array<Slot, 3>, detail::GridUnit, bool, u32, u32, u32>;

  static GridKey key_of(const PlanLaunch& launch) {
    const GroupSize size = pipeline_of(launch).group_size;
    return {launch.counts, launch.unit, launch.count_address.has_value(), size.x, size.y, size.z};
  }
  [[nodiscard]] bool is_constant(const PlanLaunch& launch) const {
    return std::ranges::all_of(launch.counts, [&](Slot slot) { return plan_.is_constant(slot); });
  }
  [[nodiscard]] Slot next_slot() const {
    return static_cast<Slot>(plan_.replay_words + plan_.constants.size() + schedule_.extra_words.size());
  }
  Slot append(std::span<const u64> words) {
    const Slot first = next_slot();
    schedule_.extra_words.insert(schedule_.extra_words.end(), words.begin(), words.end());
    return first;
  }
  JobList append_jobs(const std::vector<u64>& jobs) {
    schedule_.uses_gate = schedule_.uses_gate || !jobs.empty();
    return {append(jobs), static_cast<u32>(jobs.size() / kJobWords)};
  }

  std::vector<Section> lay_out(const std::vector<PlanStep>& steps, const PlanLoop* around) {
    std::vector<Section> sections;
    const auto begin_section = [&] { sections.push_back({.region = around != nullptr ? ++regions_ : kOutsideLoops}); };
    std::vector<std::vector<const PlanLaunch*>> waves;
    const auto end_section = [&](const PlanLaunch* control) {
      if (control != nullptr) waves.push_back({control});
      for (const auto& wave : std::exchange(waves, {}))
        sections.back().waves.push_back(place(wave, sections.back().region));
    };

    begin_section();
    // A loop runs alone, so steps that come before it are in no wave of this section.
    std::vector<u32> waves_needed(steps.size());
    for (std::size_t index = 0, first = 0; index < steps.size(); ++index) {
      if (const auto* loop = std::get_if<PlanLoop>(&steps[index].work)) {
        end_section(&loop->enter);
        sections.back().loop = lay_out(*loop, around == nullptr);
        ScheduledLoop& scheduled = *sections.back().loop;
        begin_section();
        scheduled.region_after = sections.back().region;
        first = index + 1;
        continue;
      }
      u32 wave = 0;
      for (const u32 earlier : steps[index].after) wave = std::max(wave, earlier >= first ? waves_needed[earlier] : 0);
      waves_needed[index] = wave + 1;
      if (wave == waves.size()) waves.emplace_back();
      waves[wave].push_back(&std::get<PlanLaunch>(steps[index].work));
    }
    end_section(around != nullptr ? &around->advance : nullptr);
    return sections;
  }

  std::unique_ptr<ScheduledLoop> lay_out(const PlanLoop& plan, bool is_outermost) {
    auto loop = std::make_unique<ScheduledLoop>();
    loop->plan = &plan;
    loop->body = lay_out(plan.body, &plan);
    u64 barriers = 0;
    for (const Section& section : loop->body)
      barriers += section.waves.size() + 1 + (section.loop ? section.loop->barriers : 0);
    loop->turns = kBarriersInBatch / barriers;
    if (plan_.is_constant(plan.max_turns)) loop->turns = std::min(loop->turns, plan_.constant(plan.max_turns));
    loop->turns = std::max<u64>(loop->turns, 1);
    loop->barriers = loop->turns * barriers;
    if (is_outermost) loop->jobs = append_jobs(std::exchange(loop_jobs_, {}));
    return loop;
  }

  Wave place(const std::vector<const PlanLaunch*>& launches, u64 region) {
    Wave wave;
    std::vector<u64> count_jobs;
    for (const PlanLaunch* launch : launches) {
      ScheduledLaunch& placed =
          wave.launches.emplace_back(ScheduledLaunch{.launch = launch, .spilled = spill(*launch)});
      const auto add_job = [&](std::vector<u64>& jobs, u64 count) {
        const Slot source = source_of(*launch);
        const Slot target = append(GridRecord{});
        jobs.insert(jobs.end(), {source, target, region, count});
        return target;
      };
      if (launch->count_address) {
        placed.record = add_job(count_jobs, *launch->count_address + 1);
        continue;
      }
      if (is_constant(*launch)) placed.grid = grid_of(*launch, plan_, {}, features_);
      if (region != kOutsideLoops) {
        const auto [gated, is_new] = gated_.try_emplace({region, key_of(*launch)});
        if (is_new) gated->second = add_job(loop_jobs_, 0);
        placed.record = gated->second;
      } else if (!placed.grid) {
        placed.record = source_of(*launch);
      }
    }
    wave.counts = append_jobs(count_jobs);
    return wave;
  }

  Slot source_of(const PlanLaunch& launch) {
    const auto [source, is_new] = sources_.try_emplace(key_of(launch));
    if (is_new) source->second = append(grid_of(launch, plan_, {}, features_));
    return source->second;
  }

  Slot spill(const PlanLaunch& launch) {
    const ArgumentLayout& layout = pipeline_of(launch).arguments;
    const auto spilled = std::span(layout.used_words).subspan(layout.pushed_entries);
    std::vector<u64> pairs((spilled.size() + 1) / 2);
    for (std::size_t index = 0; index < spilled.size(); ++index) {
      pairs[index / 2] |= u64{launch.arguments[spilled[index]]} << (index % 2 * 32);
    }
    return append(pairs);
  }

  const Plan& plan_;
  const Features& features_;
  Schedule schedule_;
  u64 regions_ = kOutsideLoops;
  std::map<GridKey, Slot> sources_;
  std::map<std::pair<u64, GridKey>, Slot> gated_;
  std::vector<u64> loop_jobs_;
};

}  // namespace

Schedule make_schedule(const Plan& plan, const Features& features) { return Scheduler(plan, features).run(); }

GridRecord grid_of(const PlanLaunch& launch, const Plan& plan, std::span<const u64> words, const Features& features) {
  std::array<u64, 3> counts{};
  std::ranges::transform(launch.counts, counts.begin(),
                         [&](Slot slot) { return plan.is_constant(slot) ? plan.constant(slot) : words[slot]; });
  return make_grid_record(launch.unit, counts, launch.count_address.has_value(), pipeline_of(launch).group_size,
                          features);
}

}  // namespace reprise::vulkan
