#include "ir/passes/hide_single_bits.hpp"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "ir/passes/hidden_zero.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {

void hide_single_bits(Kernel& kernel) {
  if (!HiddenZero::exists_in(kernel)) return;
  HiddenZero zero(kernel);
  std::unordered_map<ValueId, u64> constants;
  std::unordered_set<ValueId> masked;
  const auto constant = [&](ValueId value) { return constants.contains(value) ? constants[value] : 0; };

  replace_instructions(kernel, [&](Builder& builder, const Instruction& instruction) {
    if (!is_integer(instruction.type)) return kNoValue;
    const std::vector<ValueId>& operands = instruction.operands;
    switch (instruction.op) {
      case Op::constant: constants[instruction.result] = instruction.immediate; break;
      case Op::cast:
      case Op::bitcast:
        if (masked.contains(operands[0])) masked.insert(instruction.result);
        break;
      case Op::bit_and:
      case Op::remainder:
        if (instruction.op == Op::remainder ? constant(operands[1]) == 2
                                            : constant(operands[0]) == 1 || constant(operands[1]) == 1) {
          return zero.hide({builder, builder.define(instruction)}).id();
        }
        masked.insert(instruction.result);
        break;
      case Op::multiply:
        // A product with a power of two is a shift.
        for (const u32 side : {0, 1}) {
          if (!masked.contains(operands[side]) || std::has_single_bit(constant(operands[1 - side]))) continue;
          Instruction product = instruction;
          product.operands[side] = zero.hide({builder, operands[side]}).id();
          return builder.define(std::move(product));
        }
        break;
      default: break;
    }
    return kNoValue;
  });
  zero.define_if_used();
}

}  // namespace reprise::ir
