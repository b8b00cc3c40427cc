#include "backends/cpu/codegen/tallies.hpp"

#include <algorithm>

#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {

std::optional<ir::Op> combination_of(ir::Op atomic) {
  using ir::Op;
  switch (atomic) {
    case Op::atomic_add: return Op::add;
    case Op::atomic_min: return Op::min;
    case Op::atomic_max: return Op::max;
    case Op::atomic_and: return Op::bit_and;
    case Op::atomic_or: return Op::bit_or;
    case Op::atomic_xor: return Op::bit_xor;
    default: return std::nullopt;
  }
}

std::vector<Tally> find_tallies(const ir::Kernel& kernel) {
  std::vector<bool> is_used(kernel.value_types.size());
  std::vector<std::vector<const ir::Instruction*>> accesses(kernel.memories.size());
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    for (const ir::ValueId operand : instruction.operands) is_used[operand] = true;
    if (ir::is_access(instruction.op)) accesses[instruction.target].push_back(&instruction);
  });

  std::vector<Tally> tallies;
  for (u32 index = 0; index < std::min<u64>(kernel.memories.size(), kMemoriesWithOwnBit); ++index) {
    const ir::Memory& memory = kernel.memories[index];
    if (memory.space != ir::Space::buffer || accesses[index].empty()) continue;
    const ir::Instruction& first = *accesses[index].front();
    const std::optional<ir::Op> combine = combination_of(first.op);
    const auto is_like_first = [&](const ir::Instruction* access) {
      return access->op == first.op && access->type == first.type && !is_used[access->result];
    };
    // Floats would round otherwise, and an identity would quiet a NaN that the kernel never touches.
    if (!combine || ir::is_float(first.type) || !std::ranges::all_of(accesses[index], is_like_first)) continue;
    tallies.push_back({.memory = index,
                       .first_word = ir::first_word(kernel, memory.parameter),
                       .element_bytes = memory.element.size_bytes,
                       .combine = *combine,
                       .type = first.type});
  }
  return tallies;
}

}  // namespace reprise::cpu::codegen
