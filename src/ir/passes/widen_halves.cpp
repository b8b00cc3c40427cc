#include "ir/passes/widen_halves.hpp"

#include <algorithm>
#include <limits>

#include "ir/math/expression.hpp"
#include "ir/passes/replace_instructions.hpp"

// An f32 has more than twice the digits of a half, so rounding a sum, product, quotient or root twice is the same as
// rounding it once. Other values are first rounded to odd: cut short, with the last bit set if anything was lost, so
// that the second rounding never meets a tie that the first one made.

namespace reprise::ir {
namespace {

using math::Expr;
using S = ScalarType;

constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();

Expr to_odd(Expr nearest, Expr is_inexact, Expr was_rounded_away) {
  const Expr truncated = nearest.bits() - was_rounded_away.cast(S::u32);
  return select(is_inexact, (truncated | 1).bitcast(S::f32), nearest);
}

Expr f64_to_odd(Expr value) {
  const Expr nearest = value.cast(S::f32);
  const Expr was_rounded_away = abs(nearest.cast(S::f64)) > abs(value);
  return to_odd(nearest, was_rounded_away | (abs(nearest.cast(S::f64)) < abs(value)), was_rounded_away);
}

Expr integer_to_odd(Expr value) {
  const Expr bits = value.bits();
  const Expr magnitude = is_signed(value.type()) ? abs(value).bits() : bits;
  const Expr lost =
      (truncate(~u64{0}, bits.type()) >> std::numeric_limits<f32>::digits) >> leading_zeros(magnitude | 1);
  return ((bits | ((bits & lost) + lost)) & ~lost).bitcast(value.type()).cast(S::f32);
}

Expr widen_cast(Expr value, S to) {
  if (is_half(to) && value.type() == S::f64) return f64_to_odd(value).cast(to);
  // An integer that an f32 cannot hold is past the range of f16.
  if (to == S::bf16 && is_integer(value.type()) && size_bytes(value.type()) >= 4) return integer_to_odd(value).cast(to);
  return value.cast(S::f32).cast(to);
}

Expr fma_to_odd(Expr a, Expr b, Expr c, S half) {
  // The product is exact, so it makes no difference if a back end fuses it into one of these sums.
  const Expr product = a * b;
  const Expr sum = product + c;
  const Expr part_of_c = sum - product;
  const Expr error = (product - (sum - part_of_c)) + (c - part_of_c);
  const Expr odd = to_odd(sum, abs(error) > 0, (error < 0) ^ (sum < 0));
  if (half == S::f16) return odd;
  const auto fused = [&] { return Expr(a.builder(), a.builder().emit(Op::fma, S::f32, {a.id(), b.id(), c.id()})); };
  return branch(abs(product) == kInfinity, fused, odd);
}

bool only_moves_bits(Op op) {
  return op == Op::constant || op == Op::argument || op == Op::load || op == Op::variable_load || op == Op::select ||
         op == Op::bitcast || op == Op::subgroup_shuffle;
}

ValueId widen(Builder& builder, const Instruction& instruction) {
  const auto holds_half = [&](ValueId value) { return is_half(builder.type_of(value)); };
  if (only_moves_bits(instruction.op)) return kNoValue;
  if (!is_half(instruction.type) && std::ranges::none_of(instruction.operands, holds_half)) return kNoValue;
  if (instruction.op == Op::cast) return widen_cast({builder, instruction.operands[0]}, instruction.type).id();

  Instruction wide = instruction;
  if (is_half(wide.type)) wide.type = S::f32;
  for (ValueId& operand : wide.operands) {
    if (holds_half(operand)) operand = builder.cast(S::f32, operand);
  }
  if (wide.op == Op::fma && builder.kernel().options.math != Math::fast) {
    const auto operand = [&](std::size_t index) { return Expr(builder, wide.operands[index]); };
    return fma_to_odd(operand(0), operand(1), operand(2), instruction.type).cast(instruction.type).id();
  }
  return builder.cast(instruction.type, builder.define(std::move(wide)));
}

}  // namespace

void widen_halves(Kernel& kernel) {
  if (std::ranges::any_of(kernel.value_types, is_half)) replace_instructions(kernel, &widen);
}

}  // namespace reprise::ir
