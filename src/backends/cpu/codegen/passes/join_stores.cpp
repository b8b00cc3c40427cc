#include "backends/cpu/codegen/passes/join_stores.hpp"

#include <optional>
#include <utility>

#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Instruction;
using ir::Op;

constexpr u32 kMostLanes = 8;

bool continues(const Instruction& first, const Instruction& next) {
  return next.op == Op::store && next.target == first.target && next.type == first.type && next.guard == first.guard &&
         next.operands[0] == first.operands[0] && first.lanes + next.lanes <= kMostLanes &&
         next.offset_bytes == first.offset_bytes + first.lanes * ir::size_bytes(first.type);
}

void join(ir::Block& block) {
  std::optional<Instruction> held;
  const auto release = [&] {
    if (held) block.push_back(*std::exchange(held, std::nullopt));
  };
  for (Instruction& instruction : std::exchange(block, {})) {
    for (ir::Block& inner : instruction.blocks) join(inner);
    if (held && continues(*held, instruction)) {
      held->lanes = static_cast<u8>(held->lanes + instruction.lanes);
      held->operands.insert(held->operands.end(), instruction.operands.begin() + 1, instruction.operands.end());
      continue;
    }
    const Op op = instruction.op;
    if (!ir::is_source(op) && !ir::is_arithmetic(op) && op != Op::variable_load && op != Op::variable_store) release();
    if (op == Op::store) {
      held = std::move(instruction);
    } else {
      block.push_back(std::move(instruction));
    }
  }
  release();
}

}  // namespace

void join_stores(ir::Kernel& kernel) { join(kernel.body); }

}  // namespace reprise::cpu::codegen
