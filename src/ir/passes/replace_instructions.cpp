#include "ir/passes/replace_instructions.hpp"

#include <numeric>

#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void replace_instructions(Kernel& kernel, detail::FunctionRef<ValueId(Builder&, const Instruction&)> replace) {
  std::vector<ValueId> renamed(kernel.value_types.size());
  std::iota(renamed.begin(), renamed.end(), ValueId{0});
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    for (ValueId& operand : instruction.operands) operand = renamed[operand];
    if (instruction.guard != kNoValue) instruction.guard = renamed[instruction.guard];
    const bool is_offered = instruction.result != kNoValue && instruction.lanes == 1 && instruction.blocks.empty();
    const ValueId replacement = is_offered ? replace(builder, instruction) : kNoValue;
    if (replacement == kNoValue) {
      builder.append(std::move(instruction));
    } else {
      renamed[instruction.result] = replacement;
    }
  });
}

}  // namespace reprise::ir
