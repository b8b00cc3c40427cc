#include "backends/host/host_executable.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace reprise::host {
namespace {

// What walking past one launch costs, even if it is empty.
constexpr Cost kStepCost{10};

const HostProgram& program_of(const detail::PlanLaunch& launch) {
  return static_cast<const HostProgram&>(*launch.program);
}

/// One replay, with a table of its own.
class Replay {
 public:
  Replay(const detail::Plan& plan, detail::QueueIndex queue, std::span<const u64> words,
         const std::atomic<bool>& is_cancelled)
      : queue_(queue), is_cancelled_(is_cancelled) {
    table_.reserve(words.size() + plan.constants.size());
    table_.assign(words.begin(), words.end());
    table_.insert(table_.end(), plan.constants.begin(), plan.constants.end());
    table_.at(plan.table_address) = reinterpret_cast<detail::Address>(table_.data());
  }

  void run(const std::vector<detail::PlanStep>& steps) {
    for (const detail::PlanStep& step : steps) std::visit([this](const auto& work) { this->run(work); }, step.work);
  }

 private:
  void run(const detail::PlanLaunch& launch) {
    if (is_cancelled_) return;
    for (const detail::PlanRange& range : launch.unwritten) {
      program_of(launch).forget(table_[range.address], table_[range.size_bytes]);
    }
    const detail::LaunchGrid grid{
        .unit = launch.unit,
        .counts = {table_[launch.counts[0]], table_[launch.counts[1]], table_[launch.counts[2]]},
        .count_address = launch.count_address ? table_[*launch.count_address] : 0};
    arguments_.resize(launch.arguments.size());
    std::ranges::transform(launch.arguments, arguments_.begin(), [&](detail::Slot slot) { return table_[slot]; });
    program_of(launch).launch(queue_, grid, arguments_, is_cancelled_);
  }

  void run(const detail::PlanLoop& loop) {
    run(loop.enter);
    while (!is_cancelled_ && read_u32(table_[loop.go_address]) != 0) {
      run(loop.body);
      run(loop.advance);
    }
  }

  detail::QueueIndex queue_;
  const std::atomic<bool>& is_cancelled_;
  std::vector<u64> table_;
  std::vector<u64> arguments_;
};

}  // namespace

HostExecutable::HostExecutable(std::shared_ptr<const detail::Plan> plan) : plan_(std::move(plan)) {
  std::map<std::tuple<const detail::Program*, detail::GridUnit, std::array<detail::Slot, 3>>, Alike> kinds;
  for (const detail::PlanStep& step : plan_->steps) {
    const auto* launch = std::get_if<detail::PlanLaunch>(&step.work);
    if (launch == nullptr) return;
    Alike& alike = kinds[{launch->program.get(), launch->unit, launch->counts}];
    alike = {launch, alike.count + 1};
  }
  launches_.emplace();
  for (const auto& [kind, alike] : kinds) launches_->push_back(alike);
}

Cost HostExecutable::cost(std::span<const u64> words) const {
  if (!launches_) return kUnbounded;
  Cost total = kStepCost * static_cast<double>(plan_->steps.size());
  for (const auto& [launch, count] : *launches_) {
    if (total > HostQueues::kMostForTheCaller) return kUnbounded;
    detail::LaunchGrid grid{.unit = launch->unit};
    std::ranges::transform(launch->counts, grid.counts.begin(), [&](detail::Slot slot) {
      return plan_->is_constant(slot) ? plan_->constant(slot) : words[slot];
    });
    if (!is_empty(grid)) total += program_of(*launch).cost(grid) * count;
  }
  return total;
}

void HostExecutable::run(detail::QueueIndex queue, std::span<const u64> words,
                         const std::atomic<bool>& is_cancelled) const {
  Replay(*plan_, queue, words, is_cancelled).run(plan_->steps);
}

}  // namespace reprise::host
