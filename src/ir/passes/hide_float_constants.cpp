#include "ir/passes/hide_float_constants.hpp"

#include <algorithm>
#include <cmath>

#include "ir/math/expression.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {
namespace {

using math::Expr;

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

Expr hidden(Expr value, ValueId zero) {
  const Expr bits = value.bits();
  return (bits ^ value.with_id(zero).cast(bits.type())).bitcast(value.type());
}

}  // namespace

void hide_float_constants(Kernel& kernel) {
  const auto buffer = std::ranges::find(kernel.memories, Space::buffer, &Memory::space);
  if (buffer == kernel.memories.end()) return;

  Block prologue;
  Builder builder(kernel, prologue);
  const auto memory = static_cast<u32>(buffer - kernel.memories.begin());
  const Expr size(builder, builder.define({.op = Op::memory_size, .type = ScalarType::u64, .target = memory}));
  const ValueId zero = (size >> 63).id();
  for (u32 variable = 0; variable < kernel.variables.size(); ++variable) {
    const ScalarType type = kernel.variables[variable];
    if (is_float(type)) builder.store_variable(variable, hidden({builder, builder.constant(type, 0)}, zero).id());
  }

  bool is_needed = std::ranges::any_of(kernel.variables, is_float);
  replace_instructions(kernel, [&](Builder& here, const Instruction& instruction) {
    if (!may_be_known_float(kernel, instruction)) return kNoValue;
    is_needed = true;
    return hidden({here, here.define(instruction)}, zero).id();
  });
  if (is_needed) kernel.body.insert(kernel.body.begin(), prologue.begin(), prologue.end());
}

}  // namespace reprise::ir
