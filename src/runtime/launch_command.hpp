#pragma once

#include <reprise/any_kernel.hpp>
#include <reprise/grid.hpp>

#include <array>
#include <vector>

#include "runtime/argument_checks.hpp"
#include "runtime/failures/access.hpp"

namespace reprise::detail {

/// A launch whose arguments were checked, to be run now or kept in a recording.
struct LaunchCommand {
  AnyKernel kernel;
  GridUnit unit = GridUnit::threads;
  std::array<Scalar<u64>, 3> counts = {u64{1}, u64{1}, u64{1}};
  /// Empty unless the device reads the first count, of which `counts[0]` is then the cap.
  AnyBuffer device_count = {};
  std::vector<Argument> arguments = {};
  /// In place of `arguments`: the caller's own, if they needed no conversion and the launch is not being recorded.
  std::span<const Argument> borrowed = {};
  /// Of the kernel and its counts.
  Signature signature = 0;
  /// Requirements that only a replay can check.
  std::vector<Scalar<u64>> checks = {};

  [[nodiscard]] std::span<const Argument> given() const { return borrowed.empty() ? arguments : borrowed; }
};

/// Throws what is wrong with the launch on its face. Outside a recording, `arguments` must outlive the result.
LaunchCommand check_launch(const CallSite& site, const AnyKernel& kernel, const Grid& grid,
                           std::span<const Argument> arguments);

/// What a launch that `check_launch` refused would have written, as far as can be told.
std::vector<Access> outputs_of_refused(const DeviceState& device, const AnyKernel& kernel, const Grid& grid,
                                       std::span<const Argument> arguments);

/// 0 if the launch runs no invocation, and otherwise 1.
Scalar<u64> is_active(const LaunchCommand& launch);

/// Calls `use(buffer, mode, leading elements that are sure to be stored)` for each read, and then for each write.
/// That number may pass the buffer's end.
void for_each_use(const LaunchCommand& launch, FunctionRef<void(const AnyBuffer&, AccessMode, const Scalar<u64>&)> use);

/// The launch's uses of buffers that are real and known now.
std::vector<Access> accesses_of(const LaunchCommand& launch);

}  // namespace reprise::detail
