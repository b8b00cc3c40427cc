#pragma once

// What all the code of one entry shares: its plan, its parameters, and its loops over groups.

#include "backends/cpu/codegen/llvm/writer.hpp"
#include "backends/cpu/codegen/plan.hpp"

namespace reprise::cpu::codegen {

class Module {
 public:
  explicit Module(const Plan& kernel_plan);

  /// The text of all that was written, as the body of the entry.
  std::string finish();

  [[nodiscard]] bool has(InstructionSet instructions) const { return plan.target.instructions == instructions; }

  [[nodiscard]] static Value first_group() { return {kI64, "%first_group"}; }
  [[nodiscard]] static Value end_group() { return {kI64, "%end_group"}; }
  Value threads(u64 axis);
  Value groups(u64 axis);
  Value is_unshared(u32 memory);
  /// Leaves the entry if the launch was cancelled.
  void poll();

  Value argument(Type type, u32 parameter, u32 offset_bytes);
  Value memory_size(u32 memory);
  /// `vector` counts within the group, and picks among the copies of a local array.
  Value memory_start(u32 memory, const Value& vector);
  Value scratch(const Compartment& compartment, const Value& vector);
  [[nodiscard]] Tag tag_of_memory(u32 memory) const;
  [[nodiscard]] static Tag tag_of_variables() { return 1; }
  const Slot& group_variable(u32 variable);

  const Plan& plan;
  Writer writer;

 private:
  Value load_once(const std::string& from, Type type, u64 offset_bytes);

  Label exit_;
  std::map<std::string, Value> loaded_;
  std::map<u32, Value> stack_arrays_;
  std::map<u32, Slot> group_variables_;
};

}  // namespace reprise::cpu::codegen
