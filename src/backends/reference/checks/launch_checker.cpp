#include "backends/reference/checks/launch_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "ir/fault_text.hpp"
#include "ir/op_classes.hpp"
#include "ir/printer.hpp"

namespace reprise::reference {
namespace {

/// Leaves room in a report for two lines and two invocations.
constexpr std::size_t kMaxNameBytes = 100;

std::string_view verb_of(const Deed& deed) {
  const ir::Op op = deed.instruction->op;
  return op == ir::Op::load ? "read" : op == ir::Op::store ? "wrote" : "made an atomic access to";
}

}  // namespace

LaunchChecker::LaunchChecker(const ir::Kernel& kernel, std::span<const u64> arguments,
                             const std::array<u64, 3>& group_count, GroupValues values, const ShadowMemory& shadow)
    : kernel_(kernel),
      arguments_(arguments),
      group_count_(group_count),
      width_(values.width),
      races_(kernel, arguments, values),
      unwritten_(kernel, arguments, values, shadow) {}

void LaunchChecker::begin_group() {
  races_.begin_group(groups_begun_);
  unwritten_.begin_group(groups_begun_);
  ++groups_begun_;
}

void LaunchChecker::step(const ir::Instruction& instruction, std::span<const u32> active) {
  races_.step(instruction, active);
  unwritten_.step(instruction, active);
  report_unwritten();
}

void LaunchChecker::access(const LaneAccess& access) {
  races_.access(access);
  unwritten_.access(access);
  report_unwritten();
}

// At once, ahead of the overflow or the wild index that such a value may go on to cause.
void LaunchChecker::report_unwritten() {
  if (!unwritten_.finding() || has_reported_) return;
  const auto& [read, offset_bytes] = *unwritten_.finding();
  report(fmt::format("use of unwritten memory: {} read {}, which nothing has written, in {} at {}",
                     name_invocation(read), name_element(read, offset_bytes), name_kernel(),
                     ir::describe(kernel_, read.instruction->location)));
}

// Last, since a load out of range gives zero, and a race that follows from that would hide its cause.
void LaunchChecker::end_launch() {
  if (!races_.race()) return;
  const auto& [earlier, later, offset_bytes] = *races_.race();
  const auto tell = [&](const Deed& deed) {
    return fmt::format("{} {} it at {}", name_invocation(deed), verb_of(deed),
                       ir::describe(kernel_, deed.instruction->location));
  };
  const bool is_one_group = earlier.invocation / width_ == later.invocation / width_;
  report(fmt::format("data race on {} in {}: {} and {}, {}", name_element(later, offset_bytes), name_kernel(),
                     tell(earlier), tell(later),
                     is_one_group ? "with no barrier between" : "in different groups, which no barrier can order"));
}

void LaunchChecker::report(const std::string& text) {
  has_reported_ = true;
  const std::span<const u64, 5> words = arguments_.last<5>();
  const u64 ticket = words[4];
  const auto generation = static_cast<u32>(ticket);
  if (std::atomic_ref(*reinterpret_cast<u32*>(words[0])).exchange(generation) == generation) return;
  auto* report = reinterpret_cast<u64*>(words[2]);
  std::memcpy(&report[ir::kReportFirst], text.c_str(), std::min<std::size_t>(text.size() + 1, ir::kReportTextBytes));
  report[ir::kReportSite] = (ticket - generation) | (ir::kTextSite + 1);
}

std::string LaunchChecker::name_element(const Deed& deed, u64 offset_bytes) const {
  const u32 memory = deed.instruction->target;
  return fmt::format("element {} of {}", offset_bytes / kernel_.memories[memory].element.size_bytes,
                     ir::name_memory(kernel_, memory));
}

std::string LaunchChecker::name_invocation(const Deed& deed) const {
  const GroupSize size = kernel_.options.group_size;
  const u64 group = deed.invocation / width_;
  const u64 local = deed.invocation % width_;
  const u64 x = group % group_count_[0] * size.x + local % size.x;
  const u64 y = group / group_count_[0] % group_count_[1] * size.y + local / size.x % size.y;
  const u64 z = group / group_count_[0] / group_count_[1] * size.z + local / size.x / size.y;
  return y == 0 && z == 0 ? fmt::format("invocation {}", x) : fmt::format("invocation ({}, {}, {})", x, y, z);
}

std::string LaunchChecker::name_kernel() const {
  return fmt::format("kernel \"{}\"", kernel_.name.substr(0, kMaxNameBytes));
}

}  // namespace reprise::reference
