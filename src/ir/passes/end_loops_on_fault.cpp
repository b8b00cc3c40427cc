#include "ir/passes/end_loops_on_fault.hpp"

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void end_loops_on_fault(Kernel& kernel, const FaultNotes& notes) {
  constexpr u32 kTurnsBetweenVotes = 64;
  if (!contains(kernel.body, [&](const Instruction& instruction) { return notes.is_note(instruction); })) return;
  rewrite(kernel, [&](Builder& builder, Instruction loop) {
    if (!is_loop(loop.op)) return builder.append(std::move(loop));
    const bool by_group = contains(loop, [](const Instruction& inner) { return is_group_operation(inner.op); });
    const bool by_subgroup = contains(loop, [](const Instruction& inner) { return is_subgroup_operation(inner.op); });
    const auto leave = [&] { builder.statement({.op = Op::break_}); };
    loop.blocks[0] = builder.nested([&] {
      if (by_group || by_subgroup) {
        const u32 turns = builder.new_variable(ScalarType::u32);
        const ValueId taken =
            builder.binary(Op::add, builder.load_variable(turns), builder.constant(ScalarType::u32, 1));
        builder.if_(
            builder.compare(Op::less, taken, builder.constant(ScalarType::u32, kTurnsBetweenVotes)),
            [&] { builder.store_variable(turns, taken); },
            [&] {
              const ValueId faulted = notes.has_faulted(builder);
              builder.if_(by_group ? builder.emit(Op::group_any, ScalarType::boolean, {faulted})
                                   : builder.cast(ScalarType::boolean,
                                                  builder.emit(Op::subgroup_ballot, ScalarType::u64, {faulted})),
                          leave);
              builder.store_variable(turns, builder.constant(ScalarType::u32, 0));
            });
      } else {
        builder.if_(notes.has_faulted(builder), leave);
      }
      for (Instruction& instruction : loop.blocks[0]) builder.append(std::move(instruction));
    });
    builder.append(std::move(loop));
  });
}

}  // namespace reprise::ir
