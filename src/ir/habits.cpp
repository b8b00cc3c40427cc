#include "ir/habits.hpp"

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

constexpr u64 kMostLocalBytes = 256;
// Each nests the rest of the kernel one level deeper.
constexpr u32 kMostReturns = 16;
// Inlining takes time for each, used or not.
constexpr std::size_t kMostParameters = 64;
constexpr std::size_t kMostVariables = 1024;

bool is_own_id(ValueId value, const std::vector<const Instruction*>& definitions) {
  const Instruction* source = definitions[value];
  if (source->op == Op::cast && source->type == ScalarType::u64) source = definitions[source->operands[0]];
  return source->op == Op::global_id && source->immediate == 0;
}

void note_access(const Instruction& access, const Memory& memory, bool has_own_index, MemoryHabits& habits) {
  const u32 bytes = size_bytes(access.type) * access.lanes;
  habits.is_read |= access.op != Op::store;
  habits.is_written |= access.op != Op::load && access.op != Op::atomic_load;
  habits.is_own &= has_own_index && access.offset_bytes + bytes <= memory.element.size_bytes;
  habits.is_plain &= !is_atomic(access.op) && access.lanes == 1 && bytes >= 4 && bytes == memory.element.size_bytes;
}

}  // namespace

Habits habits_of(const Kernel& kernel) {
  const std::vector<const Instruction*> definitions = definitions_of(kernel);
  Habits habits{.memories = std::vector<MemoryHabits>(kernel.memories.size())};
  u32 returns = 0;
  walk(kernel.body, [&](const Instruction& instruction) {
    const Op op = instruction.op;
    ++habits.instructions;
    returns += op == Op::return_ ? 1 : 0;
    habits.must_stay_alone |= op == Op::fence || (op >= Op::tile_index && op <= Op::native);
    habits.needs_own_group |=
        is_group_operation(op) || is_subgroup_operation(op) || (op >= Op::subgroup_lane && op <= Op::subgroup_size);
    habits.sees_groups |= op >= Op::group_id && op <= Op::local_id;
    habits.has_loops |= is_loop(op);
    habits.computes_with_floats |= is_arithmetic(op) && is_float(instruction.type) && op != Op::bitcast;
    if (!is_access(op)) return;
    habits.must_stay_alone |= instruction.immediate != 0;
    note_access(instruction, kernel.memories[instruction.target], is_own_id(instruction.operands[0], definitions),
                habits.memories[instruction.target]);
  });

  u64 local_bytes = 0;
  for (const Memory& memory : kernel.memories) {
    const u64 bytes = (u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16;
    if (memory.space == Space::shared) habits.shared_bytes += bytes;
    if (memory.space == Space::local) local_bytes += bytes;
  }
  habits.needs_own_group |= habits.shared_bytes > 0;
  habits.must_stay_alone |=
      local_bytes > kMostLocalBytes || returns > kMostReturns || kernel.options.math == Math::fast;
  habits.must_stay_alone |= kernel.parameters.size() > kMostParameters || kernel.variables.size() > kMostVariables;
  return habits;
}

}  // namespace reprise::ir
