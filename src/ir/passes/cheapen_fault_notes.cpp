#include "ir/passes/cheapen_fault_notes.hpp"

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

// A postponed note holds a predicate and an index, and a GPU has only seven predicate registers.
constexpr std::size_t kMostPostponed = 6;

/// Emits `block` to run always, with its stores taking effect only where `condition` holds.
void flatten(Builder& builder, Block& block, ValueId condition) {
  for (Instruction& instruction : block) {
    if (instruction.op == Op::if_) {
      flatten(builder, instruction.blocks[0], builder.binary(Op::bit_and, condition, instruction.operands[0]));
    } else if (instruction.op == Op::variable_store) {
      const ValueId held = builder.load_variable(instruction.target);
      builder.store_variable(instruction.target, builder.select(condition, instruction.operands[0], held));
    } else {
      builder.append(std::move(instruction));
    }
  }
}

void use_selects(Kernel& kernel, Block& block, const FaultNotes& notes) {
  rewrite(kernel, block, [&](Builder& builder, Instruction instruction) {
    if (!notes.is_note(instruction)) return builder.append(std::move(instruction));
    flatten(builder, instruction.blocks[0], instruction.operands[0]);
  });
}

/// A note can wait until the next branch, loop or jump, or until something asks whether there was a fault.
void postpone(Kernel& kernel, Block& block, const FaultNotes& notes) {
  Block old = std::exchange(block, {});
  Builder builder(kernel, block);
  Block postponed;
  const auto catch_up = [&] {
    if (postponed.empty()) return;
    ValueId any = postponed[0].operands[0];
    for (std::size_t next = 1; next < postponed.size(); ++next)
      any = builder.binary(Op::bit_or, any, postponed[next].operands[0]);
    builder.statement({.op = Op::if_, .operands = {any}, .blocks = {std::exchange(postponed, {}), {}}});
  };
  for (Instruction& instruction : old) {
    if (notes.is_note(instruction)) {
      if (postponed.size() == kMostPostponed) catch_up();
      postponed.push_back(std::move(instruction));
      continue;
    }
    if (!instruction.blocks.empty() || is_jump(instruction.op) || notes.is_asking(instruction)) catch_up();
    const bool is_innermost =
        is_loop(instruction.op) && !contains(instruction, [](const Instruction& inner) { return is_loop(inner.op); });
    for (Block& inner : instruction.blocks) (is_innermost ? use_selects : postpone)(kernel, inner, notes);
    builder.append(std::move(instruction));
  }
  catch_up();
}

}  // namespace

void cheapen_fault_notes(Kernel& kernel, const FaultNotes& notes) { postpone(kernel, kernel.body, notes); }

}  // namespace reprise::ir
