#include "backends/cuda/launch_waits.hpp"

#include <algorithm>

#include "backends/cuda/accesses.hpp"
#include "backends/cuda/tiles/natives.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/tiles.hpp"

namespace reprise::cuda {

using ir::Instruction;
using ir::Op;

LaunchWaits::LaunchWaits(const ir::Kernel& kernel, const Names& names)
    : kernel_(kernel), names_(names), is_used_(kernel.value_types.size()) {
  ir::walk(kernel.body, [&](const Instruction& it) {
    for (const ir::ValueId operand : it.operands) is_used_[operand] = true;
    if (it.guard != ir::kNoValue) is_used_[it.guard] = true;
  });
}

bool LaunchWaits::is_hint(const Instruction& instruction) const {
  return instruction.op == Op::load && instruction.immediate == ir::kIsEager && instruction.lanes == 1 &&
         instruction.guard == ir::kNoValue && !is_used_[instruction.result] &&
         kernel_.memories[instruction.target].space == ir::Space::buffer;
}

bool LaunchWaits::needs_wait(const Instruction& instruction) const {
  const auto needs = [&](const Instruction& it) {
    return it.op == Op::return_ || is_native(it, Native::Kind::copy) || is_native(it, Native::Kind::bulk_copy) ||
           (ir::is_access(it.op) && kernel_.memories[it.target].space == ir::Space::buffer && !is_hint(it));
  };
  return needs(instruction) || contains(instruction, needs);
}

bool LaunchWaits::can_be_early(const Instruction& instruction) const {
  return instruction.op == Op::load && instruction.immediate == ir::kIsEager && moves_four_words(instruction) &&
         names_.is_fixed(instruction.target);
}

bool LaunchWaits::leads_to_early_load(const Instruction& instruction) const {
  const auto starts_with_one = [&](const ir::Block& block) { return starts_with_early_load(block); };
  return instruction.op == Op::if_ ? std::ranges::any_of(instruction.blocks, starts_with_one)
                                   : can_be_early(instruction);
}

bool LaunchWaits::starts_with_early_load(const ir::Block& block) const {
  const auto first = std::ranges::find_if(block, [&](const Instruction& it) { return needs_wait(it); });
  return first != block.end() && leads_to_early_load(*first);
}

}  // namespace reprise::cuda
