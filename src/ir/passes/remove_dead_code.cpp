#include "ir/passes/remove_dead_code.hpp"

#include <algorithm>
#include <utility>

#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

bool is_dead(const Instruction& instruction, const std::vector<bool>& is_used) {
  const Op op = instruction.op;
  if (op == Op::if_) return instruction.blocks[0].empty() && instruction.blocks[1].empty();
  const bool only_computes = is_source(op) || is_arithmetic(op) || is_tile_operation(op);
  if (!only_computes && op != Op::variable_load && op != Op::load) return false;
  const auto results = is_used.begin() + instruction.result;
  return std::count(results, results + instruction.lanes, true) == 0;
}

// Every use follows its definition, so one backward walk finds all.
void sweep(Block& block, std::vector<bool>& is_used) {
  for (Block old = std::exchange(block, {}); !old.empty(); old.pop_back()) {
    Instruction& instruction = old.back();
    for (Block& inner : instruction.blocks) sweep(inner, is_used);
    if (is_dead(instruction, is_used)) continue;
    for (const ValueId operand : instruction.operands) is_used[operand] = true;
    if (instruction.guard != kNoValue) is_used[instruction.guard] = true;
    block.push_back(std::move(instruction));
  }
  std::ranges::reverse(block);
}

}  // namespace

void remove_dead_code(Kernel& kernel) {
  std::vector<bool> is_used(kernel.value_types.size());
  sweep(kernel.body, is_used);
}

}  // namespace reprise::ir
