#include "conformance/arithmetic/random/random_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace reprise::test {

using ir::Op;
using ir::ValueId;
using Type = ScalarType;

u64 Dice::value_of(Type type) {
  if (type == Type::boolean) return under(2);
  const u64 sign = u64{1} << (ir::size_bits(type) - 1);
  const u64 any = ir::truncate(bits(), type);
  const u32 kind = under(8);
  if (!ir::is_float(type)) {
    if (kind < 2) return ir::truncate(pick<u64>({0, 1, ~u64{0}, ~u64{1}, sign, sign - 1, sign + 1, 31, 32, 64}), type);
    return kind < 4 ? any % 20 : kind < 5 ? any >> under(ir::size_bits(type)) : any;
  }
  constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
  constexpr f64 kNaN = std::numeric_limits<f64>::quiet_NaN();
  if (kind < 1) return any;
  if (kind < 2) return pick<u64>({0, 1, 3, ir::float_bits(kInfinity, type) - 1}) | (any & sign);
  if (kind < 3)
    return ir::float_bits(pick({0.5, 1.0, 2.5, 127.5, 0x1p31, 0x1p32, 0x1p63, kInfinity, kNaN}), type) | (any & sign);
  const auto fraction = static_cast<f64>(static_cast<i64>(bits()));
  return ir::float_bits(std::ldexp(fraction, static_cast<int>(under(12)) - 66), type);
}

Type RandomValues::integer_type() {
  return dice_.pick(
      {Type::i8, Type::u8, Type::i16, Type::u16, Type::i32, Type::i32, Type::u32, Type::u32, Type::i64, Type::u64});
}

Type RandomValues::float_type() {
  return dice_.pick({Type::f16, Type::bf16, Type::f32, Type::f32, recipe_.avoids_f64 ? Type::f32 : Type::f64});
}

Type RandomValues::any_type() {
  return dice_.one_in(12) ? Type::boolean : dice_.one_in(3) ? float_type() : integer_type();
}

ValueId RandomValues::with(Op op, ValueId value, u64 constant) {
  const ValueId right = builder_.constant(builder_.type_of(value), constant);
  return op >= Op::equal && op <= Op::less_equal ? builder_.compare(op, value, right)
                                                 : builder_.binary(op, value, right);
}

ValueId RandomValues::without_subnormals(ValueId value) {
  const Type type = builder_.type_of(value);
  if (!recipe_.avoids_subnormals || (type != Type::f32 && type != Type::bf16)) return value;
  // A device may flush before it rounds, so the least normal numbers go too.
  const ValueId is_tiny = with(Op::less, builder_.unary(Op::abs, value), ir::float_bits(0x1p-125, type));
  return builder_.select(is_tiny, builder_.constant(type, 0), value);
}

ValueId RandomValues::settled(ValueId value) {
  const Type type = builder_.type_of(value);
  if (!ir::is_float(type)) return value;
  const ValueId is_nan = builder_.compare(Op::not_equal, value, value);
  return builder_.select(is_nan, builder_.float_constant(type, 77), value);
}

ValueId RandomValues::bits_of(ValueId value) {
  const Type type = builder_.type_of(value);
  return builder_.cast(
      Type::u64, type == Type::boolean ? value : builder_.bitcast(ir::unsigned_of_size(ir::size_bytes(type)), value));
}

ValueId RandomValues::add(ValueId value, Need agreement) {
  scope_.push_back({without_subnormals(value), agreement});
  return scope_.back().value;
}

std::vector<ValueId> RandomValues::leave(std::size_t count) {
  std::vector<ValueId> values;
  for (std::size_t index = count; index < scope_.size(); ++index) values.push_back(scope_[index].value);
  scope_.resize(count);
  return values;
}

ValueId RandomValues::find(Need need, bool (*suits)(Type, Type), Type type) {
  std::vector<ValueId> suitable;
  for (const Entry& entry : scope_) {
    if (entry.agreement >= need && suits(builder_.type_of(entry.value), type)) suitable.push_back(entry.value);
  }
  if (suitable.empty()) return ir::kNoValue;
  // Favouring the latest makes long chains.
  const std::size_t reach = dice_.one_in(2) ? suitable.size() : std::min<std::size_t>(suitable.size(), 3);
  return suitable[suitable.size() - 1 - dice_.under(reach)];
}

ValueId RandomValues::convert(Type type, Need need) {
  const ValueId from = find(need, [](Type found, Type wanted) { return found != wanted; }, type);
  if (from == ir::kNoValue) return from;
  const Type from_type = builder_.type_of(from);
  const bool may_bitcast =
      ir::size_bytes(from_type) == ir::size_bytes(type) && from_type != Type::boolean && type != Type::boolean;
  return may_bitcast && dice_.one_in(2) ? builder_.bitcast(type, settled(from)) : builder_.cast(type, from);
}

ValueId RandomValues::pick(Type type, Need need) {
  const u32 way = dice_.under(8);
  if (way >= 2) {
    const ValueId found = find(need, [](Type candidate, Type wanted) { return candidate == wanted; }, type);
    if (found != ir::kNoValue) return found;
  }
  const ValueId converted = way == 0 ? ir::kNoValue : convert(type, need);
  if (converted != ir::kNoValue) return add(converted, need);
  return without_subnormals(builder_.constant(type, dice_.value_of(type)));
}

ValueId RandomValues::pick_under(u32 limit, Type type, Need need) {
  const Type bits = ir::unsigned_of_size(ir::size_bytes(type));
  const ValueId any = pick(bits, need);
  switch (dice_.under(4)) {
    case 0: return builder_.cast(type, with(Op::bit_and, any, limit - 1));
    case 1: return builder_.cast(type, with(Op::min, any, limit - 1));
    default: return builder_.cast(type, with(Op::remainder, any, limit));
  }
}

ValueId RandomValues::apply(Op op, Type type, u32 operands, Need need) {
  ir::Instruction instruction{.op = op, .type = op >= Op::equal && op <= Op::less_equal ? Type::boolean : type};
  if (op == Op::select) instruction.operands.push_back(condition(need));
  for (u32 operand = 0; operand < operands; ++operand) instruction.operands.push_back(pick(type, need));
  if (op == Op::copysign) instruction.operands[1] = settled(instruction.operands[1]);
  return builder_.define(std::move(instruction));
}

ValueId RandomValues::condition(Need need) {
  const Op op = dice_.pick({Op::equal, Op::not_equal, Op::less, Op::less, Op::less_equal, Op::less_equal});
  if (dice_.one_in(2)) {
    const Type type = any_type();
    return apply(type == Type::boolean ? dice_.pick({Op::bit_and, Op::bit_or, Op::bit_xor, Op::equal}) : op, type, 2,
                 need);
  }
  // Small constants, held against one value again and again, are where a range analysis can be wrong by one.
  const bool may_repeat = std::ranges::any_of(
      scope_, [&](const Entry& entry) { return entry.value == last_compared_ && entry.agreement >= need; });
  if (!may_repeat || dice_.one_in(3)) {
    last_compared_ = dice_.one_in(3) ? add(pick_under(1 + dice_.under(8), integer_type(), need), need)
                                     : find(need, [](Type type, Type) { return ir::is_integer(type); }, {});
  }
  const ValueId small = builder_.constant(builder_.type_of(last_compared_), dice_.under(6));
  return dice_.one_in(3) ? builder_.compare(op, small, last_compared_) : builder_.compare(op, last_compared_, small);
}

void RandomValues::compute(Need need) {
  const Type type = any_type();
  const u32 way = dice_.under(10);
  ValueId result = ir::kNoValue;
  if (way == 0) {
    result = apply(Op::select, type, 2, need);
  } else if (way == 1) {
    result = convert(type, need);
  } else if (type == Type::boolean) {
    result = way == 2 ? apply(Op::bit_not, type, 1, need) : condition(need);
  } else if (ir::is_float(type)) {
    // A product that may be fused is not exact.
    const Op product = builder_.kernel().options.math == Math::strict ? Op::multiply : Op::subtract;
    result = way < 4
                 ? apply(dice_.pick({Op::negate, Op::abs, Op::floor, Op::ceil, Op::trunc, Op::round, Op::rint}), type,
                         1, need)
                 : apply(dice_.pick({Op::add, Op::add, Op::subtract, product, product, Op::min, Op::max, Op::copysign}),
                         type, 2, need);
  } else if (way < 4) {
    result = apply(dice_.pick({Op::negate, Op::abs, Op::bit_not, Op::popcount, Op::count_leading_zeros,
                               Op::count_trailing_zeros, Op::reverse_bits}),
                   type, 1, need);
  } else {
    result =
        apply(dice_.pick({Op::add, Op::subtract, Op::multiply, Op::divide, Op::remainder, Op::multiply_high, Op::min,
                          Op::max, Op::bit_and, Op::bit_or, Op::bit_xor, Op::shift_left, Op::shift_right}),
              type, 2, need);
  }
  if (result != ir::kNoValue) add(result, need);
}

}  // namespace reprise::test
