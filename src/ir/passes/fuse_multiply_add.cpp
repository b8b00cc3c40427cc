#include "ir/passes/fuse_multiply_add.hpp"

#include <array>
#include <unordered_map>

#include "ir/definitions.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void fuse_multiply_add(Kernel& kernel) {
  const auto may_be_fused = [&](const Instruction& it) {
    return it.op == Op::multiply && (kernel.options.math == Math::standard || it.immediate == kMayBeFused);
  };
  if (!contains(kernel.body, may_be_fused)) return;
  std::vector<u32> uses(kernel.value_types.size());
  walk(kernel.body, [&](const Instruction& instruction) {
    for (const ValueId operand : instruction.operands) ++uses[operand];
  });

  std::unordered_map<ValueId, std::array<ValueId, 2>> products;
  const auto fuse = [&](Builder& builder, Instruction& instruction) {
    if (instruction.type != ScalarType::f32 && instruction.type != ScalarType::f64) return;
    if (may_be_fused(instruction) && uses[instruction.result] == 1) {
      products[instruction.result] = {instruction.operands[0], instruction.operands[1]};
    }
    if (instruction.op != Op::add && instruction.op != Op::subtract) return;
    for (const u32 side : {1U, 0U}) {
      const auto product = products.find(instruction.operands[side]);
      if (product == products.end()) continue;
      instruction.operands = {product->second[0], product->second[1], instruction.operands[1 - side]};
      if (instruction.op == Op::subtract) {
        ValueId& subtracted = instruction.operands[side == 1 ? 0 : 2];
        subtracted = builder.unary(Op::negate, subtracted);
      }
      instruction.op = Op::fma;
      return;
    }
  };
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    fuse(builder, instruction);
    builder.append(std::move(instruction));
  });
}

}  // namespace reprise::ir
