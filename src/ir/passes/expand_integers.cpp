#include "ir/passes/expand_integers.hpp"

#include <unordered_map>

#include "ir/math/wide_integers.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {
namespace {

using math::apply;
using math::Expr;
using S = ScalarType;

using Constants = std::unordered_map<ValueId, u64>;

Expr divide(Op op, Expr a, Expr b) {
  if (is_unsigned(a.type())) return select(b == 0, 0, apply(op, a, select(b == 0, 1, b)));
  const Expr quotient = select(b == -1, -a, a / select((b == 0) | (b == -1), 1, b));
  return select(b == 0, 0, op == Op::divide ? quotient : a - quotient * b);
}

// NVIDIA's Vulkan driver 580 calls a routine even for a constant divisor, and can take one call's result for another's.
Expr divide_wide(Op op, Expr a, Expr b, const Constants& constants) {
  const bool has_sign = is_signed(a.type());
  const auto magnitude = [&](Expr value) { return has_sign ? abs(value).bits() : value; };
  const auto known = constants.find(b.id());
  const u64 divisor = known == constants.end()                ? 0
                      : has_sign && known->second >> 63U != 0 ? 0 - known->second
                                                              : known->second;
  Expr quotient = (divisor != 0 ? math::divide_64(magnitude(a), divisor)
                                : math::divide_64(magnitude(a), select(b == 0, 1, magnitude(b))))
                      .bitcast(a.type());
  if (has_sign) quotient = select((a ^ b) < 0, -quotient, quotient);
  return select(b == 0, 0, op == Op::divide ? quotient : a - quotient * b);
}

Expr multiply_high_wide(Expr a, Expr b) {
  const Expr high = math::multiply_high_64(a.bits(), b.bits()).bitcast(a.type());
  return is_signed(a.type()) ? high - (b & (a >> 63)) - (a & (b >> 63)) : high;
}

Expr count_or_reverse_64(Op op, Expr value) {
  const Expr low = apply(op, low_half(value));
  const Expr high = apply(op, high_half(value));
  if (op == Op::popcount) return low + high;
  if (op == Op::count_leading_zeros) return select(high == 32, low + 32, high);
  if (op == Op::count_trailing_zeros) return select(low == 32, high + 32, low);
  return (low.cast(S::u64) << 32) | high.cast(S::u64);
}

Expr count_or_reverse_narrow(Op op, Expr value) {
  const u32 width = size_bits(value.type());
  const Expr bits = value.bits().cast(S::u32);
  if (op == Op::popcount) return apply(op, bits);
  if (op == Op::count_leading_zeros) return apply(op, bits) - (32 - width);
  if (op == Op::count_trailing_zeros) return apply(op, bits | (1U << width));
  return apply(op, bits) >> (32 - width);
}

ValueId expand(Builder& builder, const Instruction& instruction, Constants& constants) {
  const Op op = instruction.op;
  if (op == Op::constant) constants[instruction.result] = instruction.immediate;
  if (op < Op::add || op > Op::less_equal) return kNoValue;
  const S type = builder.type_of(instruction.operands[0]);
  if (!is_integer(type)) return kNoValue;
  const u32 width = size_bits(type);
  const auto operand = [&](std::size_t index) {
    const Expr value(builder, instruction.operands[index]);
    return width < 32 ? value.cast(is_signed(type) ? S::i32 : S::u32) : value;
  };
  const auto result = [&](Expr value) { return value.cast(instruction.type).id(); };

  switch (op) {
    case Op::divide:
    case Op::remainder:
      return result(width == 64 ? divide_wide(op, operand(0), operand(1), constants)
                                : divide(op, operand(0), operand(1)));
    case Op::shift_left:
    case Op::shift_right: return result(apply(op, operand(0), operand(1) & (width - 1)));
    case Op::multiply_high:
      if (width == 32) return kNoValue;
      return result(width == 64 ? multiply_high_wide(operand(0), operand(1)) : (operand(0) * operand(1)) >> width);
    case Op::popcount:
    case Op::count_leading_zeros:
    case Op::count_trailing_zeros:
    case Op::reverse_bits: {
      if (width == 32) return kNoValue;
      const Expr value(builder, instruction.operands[0]);
      return result(width == 64 ? count_or_reverse_64(op, value) : count_or_reverse_narrow(op, value));
    }
    default:
      if (width >= 32) return kNoValue;
      return result(instruction.operands.size() == 1 ? apply(op, operand(0)) : apply(op, operand(0), operand(1)));
  }
}

}  // namespace

void expand_integers(Kernel& kernel) {
  Constants constants;
  replace_instructions(kernel,
                       [&](Builder& builder, const Instruction& source) { return expand(builder, source, constants); });
}

}  // namespace reprise::ir
