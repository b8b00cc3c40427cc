#include "ir/passes/hide_loop_starts.hpp"

#include <map>
#include <set>
#include <span>
#include <utility>

#include "ir/passes/hidden_zero.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

/// The variables that a value comes from, each with whether arithmetic lay on the way.
using Sources = std::map<u32, bool>;

void merge(Sources& into, const Sources& more, bool is_arithmetic) {
  for (const auto& [variable, was_arithmetic] : more) into[variable] |= is_arithmetic || was_arithmetic;
}

/// The integer variables that `parent` stores, each with whether it computes the new value from the old.
Sources stored_in(const Kernel& kernel, const Instruction& parent) {
  std::map<ValueId, Sources> of_value;
  std::map<u32, Sources> of_variable;
  const std::span alone(&parent, 1);
  walk(alone, [&](const Instruction& at) {
    if (!is_integer(at.type)) return;
    if (at.op == Op::variable_store) return merge(of_variable[at.target], of_value[at.operands[0]], false);
    Sources sources;
    if (at.op == Op::variable_load) {
      if (of_variable.contains(at.target)) sources = of_variable[at.target];
      sources.try_emplace(at.target, false);
    }
    const bool only_moves = at.op == Op::select || at.op == Op::cast || at.op == Op::bitcast;
    for (const ValueId operand : at.operands) merge(sources, of_value[operand], !only_moves);
    if (at.result != kNoValue) of_value[at.result] = std::move(sources);
  });
  Sources stored;
  for (auto& [variable, sources] : of_variable) {
    if (is_integer(kernel.variables[variable])) stored[variable] = sources[variable];
  }
  return stored;
}

struct CounterHider {
  void hide_in(Block& block) {
    Block old = std::exchange(block, {});
    Builder builder(kernel, block);
    std::set<u32> constant_variables;
    for (Instruction& instruction : old) {
      builder.set_location(instruction.location);
      if (instruction.op == Op::constant) constants.insert(instruction.result);
      const bool is_loop = instruction.op == Op::loop || instruction.op == Op::for_;
      for (const auto& [variable, counts] : stored_in(kernel, instruction)) {
        if (constant_variables.erase(variable) == 0 && is_loop && counts) {
          builder.store_variable(variable, zero.hide({builder, builder.load_variable(variable)}).id());
        }
      }
      if (instruction.op == Op::variable_store && constants.contains(instruction.operands[0])) {
        constant_variables.insert(instruction.target);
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

void hide_counter_starts(Kernel& kernel) {
  if (!HiddenZero::exists_in(kernel)) return;
  CounterHider hider{kernel};
  hider.hide_in(kernel.body);
  hider.zero.define_if_used();
}

void hide_for_starts(Kernel& kernel) {
  if (!HiddenZero::exists_in(kernel)) return;
  HiddenZero zero(kernel);
  std::set<ValueId> constants;
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    std::vector<ValueId>& operands = instruction.operands;
    if (instruction.op == Op::constant) constants.insert(instruction.result);
    if (instruction.op == Op::for_ && !constants.contains(operands[0]) && !constants.contains(operands[1])) {
      operands[0] = zero.hide({builder, operands[0]}).id();
    }
    builder.append(std::move(instruction));
  });
  zero.define_if_used();
}

}  // namespace reprise::ir
