#include "ir/passes/hide_float_constants.hpp"

#include <cmath>

#include "ir/passes/hidden_zero.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {
namespace {

bool may_be_known_float(const Kernel& kernel, const Instruction& instruction) {
  const ScalarType type = instruction.type;
  if (instruction.op == Op::cast || instruction.op == Op::bitcast) {
    return is_float(type) && !is_float(kernel.value_types[instruction.operands[0]]);
  }
  if (instruction.op != Op::constant) return false;
  if (is_float(type)) return true;
  // The driver's values have sizes but no types.
  const ScalarType as_float = size_bytes(type) == 8 ? ScalarType::f64 : ScalarType::f32;
  return std::fabs(float_value(instruction.immediate, as_float)) == 1;
}

}  // namespace

void hide_float_constants(Kernel& kernel) {
  if (!HiddenZero::exists_in(kernel)) return;
  HiddenZero zero(kernel);
  Builder& start = zero.prologue();
  for (u32 variable = 0; variable < kernel.variables.size(); ++variable) {
    const ScalarType type = kernel.variables[variable];
    if (is_float(type)) start.store_variable(variable, zero.hide({start, start.constant(type, 0)}).id());
  }
  replace_instructions(kernel, [&](Builder& builder, const Instruction& instruction) {
    return may_be_known_float(kernel, instruction) ? zero.hide({builder, builder.define(instruction)}).id() : kNoValue;
  });
  zero.define_if_used();
}

}  // namespace reprise::ir
