#include "runtime/launch_command.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "runtime/device_state.hpp"
#include "runtime/failures/repeat_key.hpp"

namespace reprise::detail {
namespace {

constexpr u64 kMaxInvocations = u64{1} << 48U;
constexpr u64 kMaxU32 = std::numeric_limits<u32>::max();
constexpr std::array kCountNames{"the count on x", "the count on y", "the count on z"};
constexpr auto kAtMost = Requirement::Relation::at_most;

const KernelState& state_of(const AnyKernel& kernel) { return *Handles::state(kernel); }

u32 group_size(const KernelState& kernel, u32 axis) {
  const GroupSize& size = kernel.ir.options.group_size;
  return axis == 0 ? size.x : axis == 1 ? size.y : size.z;
}

Signature signature_of(const AnyKernel& kernel, const Grid& grid) {
  Signature signature = mix(state_of(kernel).hash.low ^ repeat_key(), static_cast<u64>(Handles::unit(grid)));
  for (const AnyScalar& count : Handles::counts(grid)) signature = mix(signature, bits_of(count));
  const AnyBuffer& device_count = Handles::device_count(grid);
  return is_concrete(device_count) ? mix(signature, address_of(device_count)) : signature;
}

Access write_of(const AnyBuffer& buffer, u64 covered_elements, Signature launch) {
  const ByteRange range = range_of(buffer);
  const u64 covered_bytes = std::min(covered_elements, count_of(buffer)) * buffer.type().size_bytes;
  return {storage_of(buffer).contents, range, AccessMode::write, covered_bytes,
          mix(mix(launch, range.begin), range.end)};
}

void check_kernel_fits(const CallSite& site, const KernelState& kernel, GridUnit unit) {
  const DeviceInfo& info = site.device.backend->info();
  const auto refuse = [&](const char* what, u64 value, u64 limit, const char* units) {
    throw bad_argument(site.call, fmt::format("the {} of {}", what, command_name(kernel.ir)),
                       fmt::format("at most {} {} on {}", limit, units, info.name), std::to_string(value),
                       ErrorCode::too_large);
  };
  const u64 shared_bytes = kernel.effects.shared_bytes;
  if (shared_bytes > info.max_shared_bytes) refuse("shared memory", shared_bytes, info.max_shared_bytes, "bytes");
  const u64 invocations = u64{group_size(kernel, 0)} * group_size(kernel, 1) * group_size(kernel, 2);
  if (invocations > info.max_group_size) refuse("group size", invocations, info.max_group_size, "invocations");
  if (kernel.effects.needs_whole_groups && unit == GridUnit::threads) {
    throw bad_argument(site.call, "the grid of " + command_name(kernel.ir),
                       "groups(...), as it has a barrier or a subgroup operation", "threads(...)");
  }
}

Scalar<u64> check_axis(const CallSite& site, const KernelState& kernel, GridUnit unit, u32 axis,
                       const Scalar<u64>& count) {
  const u64 size = group_size(kernel, axis);
  u64 invocations = kMaxInvocations;
  if (kernel.effects.narrows_group_id[axis]) invocations = kMaxU32 * size;
  if (kernel.effects.narrows_global_id[axis]) invocations = std::min(invocations, kMaxU32 + 1);
  return require(count, kAtMost, unit == GridUnit::groups ? invocations / size : invocations, [&] {
    const bool is_narrow = invocations != kMaxInvocations;
    return Requirement{.call = std::string(site.call),
                       .argument = kCountNames[axis],
                       .reason = is_narrow ? command_name(kernel.ir) + " takes its ids as u32; ask for global_id<u64>()"
                                           : "a launch has at most 2^48 invocations",
                       .code = ErrorCode::too_large};
  });
}

bool is_one(const AnyScalar& count) { return body_of(count) == nullptr && bits_of(count) == 1; }

void check_grid(const CallSite& site, const Grid& grid, LaunchCommand& launch) {
  const KernelState& kernel = state_of(launch.kernel);
  const auto& given = Handles::counts(grid);
  const u32 axes = is_one(given[1]) && is_one(given[2]) ? 1 : 3;
  for (u32 axis = 0; axis < axes; ++axis) {
    Scalar<u64> count = check_count(site, kCountNames[axis], given[axis]);
    if (axis == 0 && Handles::is_counted_on_device(grid)) count = min(count, kMaxU32);
    launch.counts[axis] = check_axis(site, kernel, launch.unit, axis, count);
  }
  if (axes > 1) {
    Scalar<u64> room = kMaxInvocations;
    for (u32 axis = 0; axis < 3; ++axis) {
      if (launch.unit == GridUnit::groups) room = room / group_size(kernel, axis);
      launch.counts[axis] = require(launch.counts[axis], kAtMost, room, [&] {
        return Requirement{.call = std::string(site.call),
                           .argument = kCountNames[axis],
                           .reason = "a launch has at most 2^48 invocations",
                           .code = ErrorCode::too_large};
      });
      if (axis < 2) room = room / max(launch.counts[axis], 1);
    }
  }
  if (Handles::is_counted_on_device(grid)) {
    check_buffer(site, "the count buffer", Handles::device_count(grid), false);
    launch.device_count = Handles::device_count(grid).slice(0, 1);
  }
}

Scalar<u64> value_of(const ir::IdLimit& limit, const LaunchCommand& launch) {
  if (limit.kind == ir::IdLimit::Kind::constant) return limit.value;
  const Argument& argument = launch.given()[limit.value];
  if (limit.kind == ir::IdLimit::Kind::buffer_size) return argument.buffer().extent();
  return Scalar<u64>(apply(ScalarOp::max, argument.scalar().type(), argument.scalar(), AnyScalar(0)));
}

Scalar<u64> covered_elements(const LaunchCommand& launch, std::size_t index) {
  const Argument& argument = launch.given()[index];
  if (Handles::is_overwritten(argument)) return argument.buffer().extent();
  const KernelState& kernel = state_of(launch.kernel);
  const auto& limits = kernel.effects.parameters[index].stores_own_element;
  if (!limits || launch.device_count) return u64{0};
  Scalar<u64> covered = launch.unit == GridUnit::groups ? launch.counts[0] * group_size(kernel, 0) : launch.counts[0];
  for (const ir::IdLimit& limit : *limits) covered = min(covered, value_of(limit, launch));
  return covered;
}

template <class Use>
void visit_uses(const LaunchCommand& launch, const Use& use) {
  const auto& effects = state_of(launch.kernel).effects.parameters;
  const Scalar<u64> none;
  if (launch.device_count) use(launch.device_count, AccessMode::read_only, none);
  for (std::size_t index = 0; index < effects.size(); ++index) {
    if (!effects[index].reads) continue;
    use(launch.given()[index].buffer(), effects[index].writes ? AccessMode::read : AccessMode::read_only, none);
  }
  for (std::size_t index = 0; index < effects.size(); ++index) {
    if (effects[index].writes) {
      use(launch.given()[index].buffer(), AccessMode::write, covered_elements(launch, index));
    }
  }
}

}  // namespace

LaunchCommand check_launch(const CallSite& site, const AnyKernel& kernel, const Grid& grid,
                           std::span<const Argument> arguments) {
  const KernelState& state = state_of(kernel);
  if (state.error) throw Error(*state.error);
  const auto callee = [&] { return command_name(state.ir); };
  check_argument_count(site, callee, state.ir.parameters.size(), arguments.size());
  LaunchCommand launch{.kernel = kernel, .unit = Handles::unit(grid), .signature = signature_of(kernel, grid)};
  check_kernel_fits(site, state, launch.unit);
  check_grid(site, grid, launch);
  const auto keep = [&] {
    launch.arguments.assign(launch.borrowed.begin(), launch.borrowed.end());
    launch.borrowed = {};
  };
  launch.borrowed = arguments;
  if (site.scope != nullptr) keep();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& parameter = state.ir.parameters[index];
    if (!fits_as_it_is(site, callee, index, parameter, arguments[index])) {
      if (!launch.borrowed.empty()) keep();
      launch.arguments[index] = check_argument(site, callee, index, parameter, arguments[index]);
    }
    if (!state.effects.parameters[index].narrows_size) continue;
    const Scalar<u64> size = require(arguments[index].buffer().extent(), kAtMost, kMaxU32, [&] {
      return Requirement{.call = std::string(site.call),
                         .argument = fmt::format("the size of argument {}", index),
                         .reason = callee() + " takes it as u32; ask for size<u64>()",
                         .code = ErrorCode::too_large};
    });
    if (!size.is_known()) launch.checks.push_back(size);
  }
  return launch;
}

std::vector<Access> outputs_of_refused(const DeviceState& device, const AnyKernel& kernel, const Grid& grid,
                                       std::span<const Argument> arguments) {
  const auto& effects = state_of(kernel).effects.parameters;
  std::vector<Access> outputs;
  for (std::size_t index = 0; index < std::min(arguments.size(), effects.size()); ++index) {
    const AnyBuffer& buffer = arguments[index].buffer();
    if (effects[index].writes && can_mark(device, buffer)) {
      outputs.push_back(write_of(buffer, 0, signature_of(kernel, grid)));
    }
  }
  return outputs;
}

Scalar<u64> is_active(const LaunchCommand& launch) {
  return min(launch.counts[0], min(min(launch.counts[1], launch.counts[2]), 1));
}

void for_each_use(const LaunchCommand& launch,
                  FunctionRef<void(const AnyBuffer&, AccessMode, const Scalar<u64>&)> use) {
  visit_uses(launch, use);
}

std::vector<Access> accesses_of(const LaunchCommand& launch) {
  std::vector<Access> accesses;
  accesses.reserve(launch.given().size() + 1);
  visit_uses(launch, [&](const AnyBuffer& buffer, AccessMode mode, const Scalar<u64>& covered) {
    if (!is_concrete(buffer) || count_of(buffer) == 0) return;
    accesses.push_back(mode == AccessMode::write ? write_of(buffer, bits_of(covered), launch.signature)
                                                 : Access{storage_of(buffer).contents, range_of(buffer), mode});
  });
  return accesses;
}

}  // namespace reprise::detail
