#include "backends/cpu/codegen/llvm/module.hpp"

#include <fmt/core.h>

#include <cstddef>

namespace reprise::cpu::codegen {

Module::Module(const Plan& kernel_plan)
    : plan(kernel_plan), writer(plan.target.llvm_major, has(InstructionSet::avx512)), exit_(writer.label()) {}

std::string Module::finish() {
  writer.begin(exit_);
  writer.statement("ret void");
  return writer.finish(
      fmt::format("define void @{}(ptr noalias %arguments, ptr noalias %frame, i64 %first_group, i64 %end_group, "
                  "ptr noalias align {} %scratch) nounwind \"prefer-vector-width\"=\"{}\"",
                  kEntryName, kScratchAlignmentBytes, 32 * subgroup_size(plan.target.instructions)));
}

Value Module::load_once(const std::string& from, Type type, u64 offset_bytes) {
  Value& value = loaded_[fmt::format("{} {} {}", from, type.text(), offset_bytes)];
  if (value.text.empty())
    value = writer.at_entry([&] { return writer.load(type, writer.offset({kPointer, from}, offset_bytes)); });
  return value;
}

Value Module::threads(u64 axis) {
  return load_once("%frame", kI64, offsetof(LaunchFrame, threads) + axis * sizeof(u64));
}
Value Module::groups(u64 axis) { return load_once("%frame", kI64, offsetof(LaunchFrame, groups) + axis * sizeof(u64)); }

Value Module::is_unshared(u32 memory) {
  const Value all = load_once("%frame", kI64, offsetof(LaunchFrame, unshared_memories));
  return writer.compare("ne", writer.binary("and", all, bit_of_memory(memory)), 0);
}

void Module::poll() {
  static_assert(sizeof(std::atomic<bool>) == 1);
  const Value address = load_once("%frame", kPointer, offsetof(LaunchFrame, is_cancelled));
  const Value flag = writer.emit(kI8, fmt::format("load atomic i8, {} monotonic, align 1", address.typed()));
  writer.leave_unless(writer.compare("eq", flag, 0), exit_, Odds::likely);
}

Value Module::argument(Type type, u32 parameter, u32 offset_bytes) {
  const u64 offset = ir::first_word(plan.kernel, parameter) * sizeof(u64) + offset_bytes;
  if (type == kBool) return writer.compare("ne", load_once("%arguments", kI8, offset), 0);
  return load_once("%arguments", type, offset);
}

Value Module::memory_size(u32 memory) {
  const ir::Memory& array = plan.kernel.memories[memory];
  return array.space == ir::Space::buffer ? argument(kI64, array.parameter, sizeof(u64))
                                          : writer.constant(kI64, array.count);
}

Value Module::memory_start(u32 memory, const Value& vector) {
  const ir::Memory& array = plan.kernel.memories[memory];
  if (array.space == ir::Space::buffer) return argument(kPointer, array.parameter, 0);
  const ArrayPlace& place = plan.storage.arrays[memory];
  if (place.stack_bytes == 0) return scratch(place.compartment, vector);
  if (!stack_arrays_.contains(memory)) stack_arrays_[memory] = writer.allocate(place.stack_bytes);
  return stack_arrays_[memory];
}

Value Module::scratch(const Compartment& compartment, const Value& vector) {
  const Value start = writer.offset({kPointer, "%scratch"}, compartment.offset_bytes);
  return compartment.stride_bytes == 0 ? start : writer.offset(start, vector, compartment.stride_bytes);
}

Tag Module::tag_of_memory(u32 memory) const {
  const bool may_overlap = !plan.is_disjoint && plan.kernel.memories[memory].space == ir::Space::buffer;
  return tag_of_variables() + 1 + (may_overlap ? 0 : 1 + memory);
}

const Slot& Module::group_variable(u32 variable) {
  if (!group_variables_.contains(variable))
    group_variables_[variable] = writer.slot(type_of(plan.kernel.variables[variable]));
  return group_variables_[variable];
}

}  // namespace reprise::cpu::codegen
