#include "ir/passes/hide_halves.hpp"

#include "ir/op_classes.hpp"
#include "ir/passes/hidden_zero.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

std::vector<bool> find_unknowable_values(const Kernel& kernel) {
  std::vector<bool> is_written(kernel.memories.size());
  walk(kernel.body, [&](const Instruction& access) {
    if (is_access(access.op) && access.op != Op::load) is_written[access.target] = true;
  });
  std::vector<bool> is_unknowable(kernel.value_types.size());
  walk(kernel.body, [&](const Instruction& source) {
    if (source.op == Op::argument || (source.op == Op::load && !is_written[source.target])) {
      std::fill_n(is_unknowable.begin() + source.result, source.lanes, true);
    }
  });
  return is_unknowable;
}

}  // namespace

void hide_halves(Kernel& kernel) {
  if (std::ranges::count(kernel.value_types, ScalarType::f16) == 0 || !HiddenZero::exists_in(kernel)) return;
  const std::vector<bool> is_unknowable = find_unknowable_values(kernel);
  HiddenZero zero(kernel);
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    if (instruction.op == Op::cast) {
      ValueId& half = instruction.operands[0];
      if (builder.type_of(half) == ScalarType::f16 && !is_unknowable[half]) half = zero.hide({builder, half}).id();
    }
    builder.append(std::move(instruction));
  });
  zero.define_if_used();
}

}  // namespace reprise::ir
