#include "ir/passes/expand_group_any.hpp"

#include "ir/definitions.hpp"
#include "ir/math/expression.hpp"
#include "ir/passes/replace_instructions.hpp"

// Votes take three flags in turn. Each clears the flag of the next, whose last readers have all passed the barrier of
// the vote before this one.

namespace reprise::ir {

void expand_group_any(Kernel& kernel) {
  using math::Expr;
  constexpr ScalarType kWord = ScalarType::u32;
  if (!contains(kernel.body, [](const Instruction& instruction) { return instruction.op == Op::group_any; })) return;

  const auto flags = static_cast<u32>(kernel.memories.size());
  kernel.memories.push_back({.space = Space::shared, .element = element_type(kWord), .count = 3});
  Block prologue;
  Builder start(kernel, prologue);
  const u32 turn = start.new_variable(kWord);
  const auto local_id = [&](u64 axis) { return Expr(start, start.emit(Op::local_id, kWord, {}, axis)); };
  const ValueId is_first = ((local_id(0) | local_id(1) | local_id(2)) == 0).id();
  const ValueId zero = start.constant(kWord, 0);
  const auto clear = [&](Builder& builder, ValueId flag) {
    builder.statement({.op = Op::store, .type = kWord, .target = flags, .guard = is_first, .operands = {flag, zero}});
  };
  clear(start, zero);
  start.statement({.op = Op::barrier});

  replace_instructions(kernel, [&](Builder& builder, const Instruction& vote) {
    if (vote.op != Op::group_any) return kNoValue;
    const Expr flag(builder, builder.load_variable(turn));
    const Expr next = select(flag == 2, 0, flag + 1);
    builder.store_variable(turn, next.id());
    clear(builder, next.id());
    builder.define({.op = Op::atomic_or,
                    .type = kWord,
                    .target = flags,
                    .guard = vote.operands[0],
                    .operands = {flag.id(), builder.constant(kWord, 1)}});
    builder.statement({.op = Op::barrier});
    const Expr votes(builder,
                     builder.define({.op = Op::load, .type = kWord, .target = flags, .operands = {flag.id()}}));
    return (votes != 0).id();
  });
  kernel.body.insert(kernel.body.begin(), prologue.begin(), prologue.end());
}

}  // namespace reprise::ir
