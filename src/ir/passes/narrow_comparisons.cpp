#include "ir/passes/narrow_comparisons.hpp"

#include <unordered_map>
#include <unordered_set>

#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {

void narrow_comparisons(Kernel& kernel) {
  std::unordered_map<ValueId, ValueId> widened_from;
  // Sizes, and what a wide access takes from them.
  std::unordered_set<ValueId> sizes;
  replace_instructions(kernel, [&](Builder& builder, const Instruction& instruction) {
    const Op op = instruction.op;
    const std::vector<ValueId>& operands = instruction.operands;
    if (instruction.type == ScalarType::u64) {
      if (op == Op::cast && builder.type_of(operands[0]) == ScalarType::u32)
        widened_from[instruction.result] = operands[0];
      const bool derives = (op == Op::max || op == Op::subtract) && sizes.contains(operands[0]);
      if (op == Op::memory_size || op == Op::constant || derives) sizes.insert(instruction.result);
    }
    if (op != Op::less || !widened_from.contains(operands[0]) || !sizes.contains(operands[1])) return kNoValue;
    // The second test is the same for every access. A clamped size would refuse the last u32 index of a larger buffer.
    const ValueId is_under =
        builder.compare(Op::less, widened_from[operands[0]], builder.cast(ScalarType::u32, operands[1]));
    const ValueId is_vast = builder.compare(Op::less, builder.constant(ScalarType::u64, ~u32{0}), operands[1]);
    return builder.binary(Op::bit_or, is_under, is_vast);
  });
}

}  // namespace reprise::ir
