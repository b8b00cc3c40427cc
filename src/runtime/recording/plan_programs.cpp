#include "runtime/recording/plan_programs.hpp"

#include <set>
#include <tuple>

#include "runtime/compile_pool.hpp"

namespace reprise::detail {
namespace {

void collect_kernels(const std::vector<Step>& steps, std::set<const KernelState*>& seen,
                     std::vector<const AnyKernel*>& kernels) {
  for (const Step& step : steps) {
    collect_kernels(step.body, seen, kernels);
    if (step.launch == nullptr) continue;
    const KernelState& state = *Handles::state(step.launch->kernel);
    if (!state.error && seen.insert(&state).second) kernels.push_back(&step.launch->kernel);
  }
}

void for_each_launch(std::vector<PlanStep>& steps, FunctionRef<void(PlanLaunch&)> visit) {
  for (PlanStep& step : steps) {
    if (auto* loop = std::get_if<PlanLoop>(&step.work)) {
      for_each_launch(loop->body, visit);
      visit(loop->enter);
      visit(loop->advance);
    } else {
      visit(std::get<PlanLaunch>(step.work));
    }
  }
}

}  // namespace

void lower_kernels(DeviceState& device, const std::vector<Step>& steps) {
  // Those of a remote device were found when the recording was described.
  if (device.forwarder != nullptr) return;
  std::set<const KernelState*> seen;
  std::vector<const AnyKernel*> kernels;
  collect_kernels(steps, seen, kernels);
  compile_in_parallel(kernels.size(), [&](std::size_t index) { device.kernels.find(*kernels[index]); });
}

void compile_programs(std::vector<PlanStep>& steps, std::span<const std::shared_ptr<DeviceKernel>> kernels,
                      std::span<const Variant> variants) {
  const auto program = [&](std::size_t launch) { return kernels[launch]->program(variants[launch]); };
  std::set<std::tuple<const DeviceKernel*, Use, bool>> seen;
  std::vector<std::size_t> firsts;
  for (std::size_t launch = 0; launch < kernels.size(); ++launch) {
    if (seen.emplace(kernels[launch].get(), variants[launch].use, variants[launch].disjoint).second) {
      firsts.push_back(launch);
    }
  }
  compile_in_parallel(firsts.size(), [&](std::size_t index) { program(firsts[index]); });
  std::size_t next = 0;
  for_each_launch(steps, [&](PlanLaunch& launch) { launch.program = program(next++); });
}

}  // namespace reprise::detail
