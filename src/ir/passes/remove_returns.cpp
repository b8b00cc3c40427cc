#include "ir/passes/remove_returns.hpp"

#include <iterator>
#include <utility>

#include "ir/builder.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

/// Gives whether `block` may set the variable `has_returned`.
bool remove_from(Kernel& kernel, Block& block, u32 has_returned, bool is_in_loop) {
  Block old = std::exchange(block, {});
  Builder builder(kernel, block);
  bool may_return = false;
  for (auto next = old.begin(); next != old.end();) {
    Instruction& instruction = *next++;
    if (instruction.op == Op::return_) {
      builder.store_variable(has_returned, builder.constant(ScalarType::boolean, 1));
      if (is_in_loop) builder.statement({.op = Op::break_});
      return true;
    }
    const bool repeats = is_loop(instruction.op);
    bool returns = false;
    for (Block& inner : instruction.blocks) returns |= remove_from(kernel, inner, has_returned, is_in_loop || repeats);
    builder.append(std::move(instruction));
    may_return |= returns;
    if (returns && is_in_loop && repeats) {
      builder.if_(builder.load_variable(has_returned), [&] { builder.statement({.op = Op::break_}); });
    } else if (returns && !is_in_loop && next != old.end()) {
      Block rest(std::make_move_iterator(next), std::make_move_iterator(old.end()));
      remove_from(kernel, rest, has_returned, false);
      const ValueId goes_on = builder.unary(Op::bit_not, builder.load_variable(has_returned));
      builder.statement({.op = Op::if_, .operands = {goes_on}, .blocks = {std::move(rest), {}}});
      break;
    }
  }
  return may_return;
}

}  // namespace

void remove_returns(Kernel& kernel) {
  if (!contains(kernel.body, [](const Instruction& instruction) { return instruction.op == Op::return_; })) return;
  remove_from(kernel, kernel.body, Builder(kernel, kernel.body).new_variable(ScalarType::boolean), false);
}

}  // namespace reprise::ir
