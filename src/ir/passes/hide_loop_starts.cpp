#include "ir/passes/hide_loop_starts.hpp"

#include <set>
#include <span>
#include <utility>

#include "ir/passes/hidden_zero.hpp"

namespace reprise::ir {
namespace {

using Variables = std::set<u32>;

Variables integers_stored_in(const Kernel& kernel, const Instruction& parent) {
  Variables stored;
  const std::span alone(&parent, 1);
  walk(alone, [&](const Instruction& store) {
    if (store.op == Op::variable_store && is_integer(kernel.variables[store.target])) stored.insert(store.target);
  });
  return stored;
}

struct Hider {
  void hide_in(Block& block) {
    Block old = std::exchange(block, {});
    Builder builder(kernel, block);
    Variables constant_variables;
    for (Instruction& instruction : old) {
      builder.set_location(instruction.location);
      if (instruction.op == Op::constant) constants.insert(instruction.result);
      const bool is_loop = instruction.op == Op::loop || instruction.op == Op::for_;
      for (const u32 variable : integers_stored_in(kernel, instruction)) {
        if (constant_variables.erase(variable) == 0 && is_loop) {
          builder.store_variable(variable, zero.hide({builder, builder.load_variable(variable)}).id());
        }
      }
      std::vector<ValueId>& operands = instruction.operands;
      if (instruction.op == Op::variable_store && constants.contains(operands[0])) {
        constant_variables.insert(instruction.target);
      }
      if (instruction.op == Op::for_ && !constants.contains(operands[0]) && !constants.contains(operands[1])) {
        operands[0] = zero.hide({builder, operands[0]}).id();
      }
      for (Block& inner : instruction.blocks) hide_in(inner);
      builder.append(std::move(instruction));
    }
  }

  Kernel& kernel;
  HiddenZero zero{kernel};
  std::set<ValueId> constants = {};
};

}  // namespace

void hide_loop_starts(Kernel& kernel) {
  if (!HiddenZero::exists_in(kernel)) return;
  Hider hider{kernel};
  hider.hide_in(kernel.body);
  hider.zero.define_if_used();
}

}  // namespace reprise::ir
