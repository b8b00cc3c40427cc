#include "ir/passes/keep_in_register.hpp"

#include <utility>

#include "ir/op_classes.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void keep_in_register(Kernel& kernel, u32 memory, bool is_needed_after) {
  const ScalarType bits = unsigned_of_size(kernel.memories[memory].element.size_bytes);
  Builder end(kernel, kernel.body);
  const u32 held = end.new_variable(bits);
  const u32 is_held = end.new_variable(ScalarType::boolean);
  const u32 is_changed = end.new_variable(ScalarType::boolean);

  rewrite(kernel, [&](Builder& builder, Instruction access) {
    if (!is_access(access.op) || access.target != memory) return builder.append(std::move(access));
    const ValueId guard = access.guard == kNoValue ? builder.constant(ScalarType::boolean, 1) : access.guard;
    const auto set_if_guard = [&](u32 flag) {
      builder.store_variable(flag, builder.binary(Op::bit_or, builder.load_variable(flag), guard));
    };
    const auto hold_if = [&](ValueId condition, ValueId value) {
      builder.store_variable(held, builder.select(condition, value, builder.load_variable(held)));
    };
    if (access.op == Op::store) {
      hold_if(guard, builder.bitcast(bits, access.operands[1]));
      set_if_guard(is_changed);
    } else {
      const ValueId lacks = builder.unary(Op::bit_not, builder.load_variable(is_held));
      const ValueId fetches = builder.binary(Op::bit_and, guard, lacks);
      hold_if(
          fetches,
          builder.define(
              {.op = Op::load, .type = bits, .target = memory, .guard = fetches, .operands = {access.operands[0]}}));
      const ValueId value = builder.load_variable(held);
      define_as(builder, access.result, builder.select(guard, value, builder.constant(bits, 0)));
    }
    set_if_guard(is_held);
  });

  if (!is_needed_after) return;
  const ValueId guard = end.load_variable(is_changed);
  const ValueId index = end.emit(Op::global_id, ScalarType::u64, {});
  end.statement(
      {.op = Op::store, .type = bits, .target = memory, .guard = guard, .operands = {index, end.load_variable(held)}});
}

}  // namespace reprise::ir
