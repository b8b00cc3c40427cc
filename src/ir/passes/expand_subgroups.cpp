#include "ir/passes/expand_subgroups.hpp"

#include <limits>

#include "ir/math/expression.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {
namespace {

using math::Expr;
using S = ScalarType;

u64 identity_bits(Op combine, S type) {
  constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
  if (is_float(type)) {
    if (combine == Op::min || combine == Op::max) return float_bits(combine == Op::min ? kInfinity : -kInfinity, type);
    return float_bits(combine == Op::multiply ? 1 : 0, type);
  }
  const u64 all = type == S::boolean ? 1 : truncate(~u64{0}, type);
  switch (combine) {
    case Op::multiply: return 1;
    case Op::bit_and: return all;
    case Op::min: return is_signed(type) ? all / 2 : all;
    case Op::max: return is_signed(type) ? all / 2 + 1 : 0;
    default: return 0;
  }
}

class Expander {
 public:
  Expander(Builder& builder, const NativeSubgroups& native) : builder_(builder), native_(native) {}

  ValueId expand(const Instruction& instruction) {
    const auto operand = [&](std::size_t index) { return Expr(builder_, instruction.operands[index]); };
    const auto combine = static_cast<Op>(instruction.immediate);
    const bool is_alone = native_.size == 1;
    switch (instruction.op) {
      case Op::subgroup_size: return builder_.constant(S::u32, native_.size);
      case Op::subgroup_ballot: return is_alone ? operand(0).cast(S::u64).id() : kNoValue;
      case Op::subgroup_shuffle:
        return (is_alone ? operand(0) : shuffle(operand(0), operand(1) & (native_.size - 1))).id();
      case Op::subgroup_reduce:
      case Op::subgroup_inclusive_scan:
        return (is_alone ? operand(0) : combined(instruction.op, combine, operand(0))).id();
      case Op::subgroup_exclusive_scan: {
        const Expr identity(builder_, builder_.constant(instruction.type, identity_bits(combine, instruction.type)));
        return (is_alone ? identity : select(lane() == 0, identity, combined(instruction.op, combine, operand(0))))
            .id();
      }
      default: return kNoValue;
    }
  }

 private:
  Expr lane() { return {builder_, builder_.emit(Op::subgroup_lane, S::u32, {})}; }

  Expr shuffle(Expr value, Expr from) {
    const auto word = [&](Expr bits) {
      return Expr(builder_, builder_.emit(Op::subgroup_shuffle, S::u32, {bits.cast(S::u32).id(), from.id()}));
    };
    if (value.type() == S::boolean) return word(value) != 0;
    const Expr bits = value.bits();
    const Expr low = word(bits).cast(bits.type());
    return (bits.type() == S::u64 ? low | (word(bits >> 32).cast(S::u64) << 32) : low).bitcast(value.type());
  }

  /// An exclusive scan leaves the first lane's result open.
  Expr combined(Op op, Op combine, Expr value) {
    const S type = value.type();
    if (is_float(type) && (combine == Op::min || combine == Op::max)) return extreme(op, combine, value);
    if (size_bytes(type) < 4) return combined(op, combine, value.cast(is_signed(type) ? S::i32 : S::u32)).cast(type);
    if (native_.combines && (is_float(type) || size_bytes(type) == 4 || native_.combines_64_bit_integers)) {
      return {builder_, builder_.emit(op, type, {value.id()}, static_cast<u64>(combine))};
    }

    const auto behind = [&](u32 distance) { return shuffle(value, select(lane() < distance, 0, lane() - distance)); };
    for (u32 distance = 1; distance < native_.size; distance *= 2) {
      value = select(lane() < distance, value, math::apply(combine, behind(distance), value));
    }
    if (op == Op::subgroup_inclusive_scan) return value;
    if (op == Op::subgroup_exclusive_scan) return behind(1);
    const GroupSize group = builder_.kernel().options.group_size;
    const Expr subgroup(builder_, builder_.emit(Op::subgroup_id, S::u32, {}));
    return shuffle(value, math::at_most(group.x * group.y * group.z - subgroup * native_.size, native_.size) - 1);
  }

  /// Compares integers that are ordered as the floats are, with NaN at the end that wins.
  Expr extreme(Op op, Op combine, Expr value) {
    const u64 all = truncate(~u64{0}, value.type());
    const u64 sign = all / 2 + 1;
    const Expr bits = value.bits();
    const Expr key = select(bits < sign, bits | sign, ~bits);
    const Expr is_nan = (bits & ~sign) > identity_bits(Op::min, value.type());
    const Expr winner = combined(op, combine, select(is_nan, combine == Op::min ? 0 : all, key));
    return select(winner < sign, ~winner, winner ^ sign).bitcast(value.type());
  }

  Builder& builder_;
  const NativeSubgroups& native_;
};

}  // namespace

void expand_subgroups(Kernel& kernel, const NativeSubgroups& native) {
  replace_instructions(kernel, [&](Builder& builder, const Instruction& instruction) {
    return Expander(builder, native).expand(instruction);
  });
}

}  // namespace reprise::ir
