#include "ir/passes/decline_tile_copies.hpp"

#include <set>
#include <utility>

#include "ir/op_classes.hpp"
#include "ir/passes/remove_dead_code.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void decline_tile_copies(Kernel& kernel) {
  std::set<ValueId> offers;
  std::set<ValueId> refusals;
  walk(kernel.body, [&](const Instruction& it) {
    if (it.op == Op::tile_copy) offers.insert(it.result);
    if (it.op == Op::bit_not && offers.contains(it.operands[0])) refusals.insert(it.result);
  });
  if (offers.empty()) return;
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    if (instruction.op == Op::tile_copy) {
      return builder.statement({.op = Op::constant, .type = ScalarType::boolean, .result = instruction.result});
    }
    // A jump must end its block.
    if (instruction.op != Op::if_ || !refusals.contains(instruction.operands[0]) ||
        (!instruction.blocks[0].empty() && is_jump(instruction.blocks[0].back().op))) {
      return builder.append(std::move(instruction));
    }
    for (Instruction& inner : instruction.blocks[0]) builder.append(std::move(inner));
  });
  remove_dead_code(kernel);
}

}  // namespace reprise::ir
