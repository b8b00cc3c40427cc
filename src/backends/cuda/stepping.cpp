#include "backends/cuda/stepping.hpp"

#include "backends/cuda/plan_launch.hpp"

namespace reprise::cuda {
namespace {

struct Stepper {
  void run(std::span<const detail::PlanStep> steps) {
    for (const detail::PlanStep& step : steps) std::visit([&](const auto& work) { run(work); }, step.work);
  }

  void run(const detail::PlanLaunch& launch) {
    queue.launch(program_of(launch).dispatch(blocks_for(launch, plan, words)),
                 parameter.set(header_of(launch, table), std::span(launch.arguments)));
  }

  void run(const detail::PlanLoop& loop) {
    for (run(loop.enter); queue.read_now(value_of(loop.go_address, plan, words)) != 0; run(loop.advance)) {
      run(loop.body);
    }
  }

  const detail::Plan& plan;
  Queue& queue;
  detail::Address table;
  std::span<const u64> words;
  LaunchParameter parameter = {};
};

}  // namespace

void replay_in_steps(const detail::Plan& plan, Queue& queue, detail::Address table, std::span<const u64> words) {
  queue.write(table, words);
  Stepper{plan, queue, table, words}.run(plan.steps);
}

}  // namespace reprise::cuda
