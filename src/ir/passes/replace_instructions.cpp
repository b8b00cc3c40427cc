#include "ir/passes/replace_instructions.hpp"

#include <numeric>

namespace reprise::ir {
namespace {

struct Replacer {
  Kernel& kernel;
  detail::FunctionRef<ValueId(Builder&, const Instruction&)> replace;
  std::vector<ValueId> renamed;

  void rewrite(Block& block) {
    Block original = std::exchange(block, {});
    Builder builder(kernel, block);
    for (Instruction& instruction : original) {
      for (ValueId& operand : instruction.operands) operand = renamed[operand];
      if (instruction.guard != kNoValue) instruction.guard = renamed[instruction.guard];
      for (Block& inner : instruction.blocks) rewrite(inner);

      const bool is_offered = instruction.result != kNoValue && instruction.lanes == 1 && instruction.blocks.empty();
      builder.set_location(instruction.location);
      const ValueId replacement = is_offered ? replace(builder, instruction) : kNoValue;
      if (replacement == kNoValue) {
        builder.append(std::move(instruction));
      } else {
        renamed[instruction.result] = replacement;
      }
    }
  }
};

}  // namespace

void replace_instructions(Kernel& kernel, detail::FunctionRef<ValueId(Builder&, const Instruction&)> replace) {
  Replacer replacer{kernel, replace, std::vector<ValueId>(kernel.value_types.size())};
  std::iota(replacer.renamed.begin(), replacer.renamed.end(), ValueId{0});
  replacer.rewrite(kernel.body);
}

}  // namespace reprise::ir
