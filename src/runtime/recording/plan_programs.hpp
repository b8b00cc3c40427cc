#pragma once

// Lowers and compiles all of a recording's kernels at once.

#include "runtime/device_state.hpp"
#include "runtime/recording/steps.hpp"

namespace reprise::detail {

/// Puts the kernels of `steps` in the device's cache. Throws what lowering does.
void lower_kernels(DeviceState& device, const std::vector<Step>& steps);

/// Sets the program of each launch. `kernels` and `variants` go by a launch's number, in which order a loop's body
/// comes before its `enter` and `advance`. Throws what a back end does.
void compile_programs(std::vector<PlanStep>& steps, std::span<const std::shared_ptr<DeviceKernel>> kernels,
                      std::span<const Variant> variants);

}  // namespace reprise::detail
