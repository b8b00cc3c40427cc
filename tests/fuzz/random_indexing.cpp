#include "fuzz/random_indexing.hpp"

#include <optional>
#include <utility>

#include "ir/builder.hpp"

namespace reprise::fuzz {
namespace {

using ir::Op;
using ir::ValueId;

constexpr ScalarType kBool = ScalarType::boolean;
constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;
constexpr ScalarType kIntegers[] = {kU32,           ScalarType::i32, kU64,           ScalarType::i64,
                                    ScalarType::u8, ScalarType::i8,  ScalarType::u16};
constexpr u32 kMostDepth = 3;
constexpr u32 kTurnsOfOneInvocation = 48;

class Writer {
 public:
  Writer(Choices& choices, ir::Kernel& kernel)
      : choices_(choices),
        builder_(kernel, kernel.body),
        usual_type_(choices.among(kIntegers)),
        turns_(builder_.new_variable(kU32)) {}

  void write() {
    for (int count = 0; count < 3; ++count) values_.push_back(builder_.cast(usual_type_, source()));
    block(0, false);
  }

 private:
  void block(u32 depth, bool is_in_loop) {
    const std::size_t outer = values_.size();
    const auto outer_operands = last_operands_;
    for (u32 left = choices_.below(4); left > 0; --left) values_.push_back(expression());
    if (choices_.below(3) == 1) {
      const Op jump = is_in_loop ? choices_.among({Op::return_, Op::break_, Op::continue_}) : Op::return_;
      const auto leave = [&] { builder_.statement({.op = jump}); };
      const ValueId test = condition(0);
      choices_.below(2) == 0 ? builder_.if_(test, leave) : builder_.if_(test, [] {}, leave);
    }
    const auto inner = [&] { block(depth + 1, is_in_loop); };
    switch (depth == kMostDepth ? 0 : choices_.below(8)) {
      case 1:
      case 2: builder_.if_(condition(0), inner); break;
      case 3: builder_.if_(condition(0), [] {}, inner); break;
      case 4:
        builder_.if_(condition(0), inner, inner);
        if (choices_.below(2) == 1) use_index();
        break;
      case 5:
      case 6: counted_loop(depth); break;
      case 7: builder_.loop([&] { turn(depth); }, [&] { use_index(); }); break;
      default: use_index();
    }
    values_.resize(outer);
    last_operands_ = outer_operands;
  }

  void counted_loop(u32 depth) {
    const ValueId begin = any();
    const ScalarType type = builder_.type_of(begin);
    ValueId end = any(type);
    if (choices_.below(2) == 1) end = builder_.binary(Op::add, begin, end);
    builder_.for_(begin, end, any(type), [&](ValueId counter) {
      values_.push_back(counter);
      turn(depth);
    });
    values_.pop_back();
    if (choices_.below(4) == 1) use_index();
  }

  void turn(u32 depth) {
    const ValueId taken = builder_.load_variable(turns_);
    builder_.if_(builder_.compare(Op::less, builder_.constant(kU32, kTurnsOfOneInvocation), taken),
                 [&] { builder_.statement({.op = Op::break_}); });
    builder_.store_variable(turns_, builder_.binary(Op::add, taken, builder_.constant(kU32, 1)));
    block(depth + 1, true);
  }

  // An axis can be as long as any index, so it tries the proof on numbers for which no buffer has room.
  void use_index() {
    const ValueId value = choices_.below(2) == 0 ? any() : expression();
    const ValueId index = builder_.cast(choices_.among({kU32, kU64}), value);
    if (choices_.below(3) != 1) {
      const ValueId extent = builder_.define({.op = Op::argument, .type = kU64, .target = 3});
      builder_.emit(Op::check_axis, kBool, {builder_.cast(kU64, index), extent});
      return;
    }
    ir::Instruction load{.op = Op::load, .target = choices_.among({0U, 0U, 1U}), .operands = {index}};
    const ElementType element = builder_.kernel().memories[load.target].element;
    load.type = element.scalar;
    load.lanes = choices_.among<u8>({1, 1, 2, 4});
    const u32 width_bytes = load.lanes * ir::size_bytes(load.type);
    load.offset_bytes = width_bytes * choices_.below(load.lanes == 1 ? element.lanes : 2);
    if (choices_.below(2) == 1) load.guard = condition(0);
    builder_.define(std::move(load));
  }

  ValueId source() {
    const u32 axis = choices_.among({0U, 0U, 0U, 1U, 2U});
    switch (choices_.below(10)) {
      case 1:
      case 2: return builder_.define({.op = Op::argument, .type = usual_type_, .target = 1 + choices_.below(2)});
      case 3: return builder_.define({.op = Op::argument, .type = kU32, .target = 1, .offset_bytes = 4});
      case 4: return builder_.emit(choices_.among({Op::group_id, Op::group_count, Op::local_id}), kU32, {}, axis);
      case 5: return builder_.emit(choices_.among({Op::subgroup_lane, Op::subgroup_id, Op::subgroup_size}), kU32, {});
      case 6: return builder_.emit(choices_.among({Op::memory_size, Op::memory_address}), kU64, {});
      default: return builder_.emit(Op::global_id, choices_.among({kU32, kU64}), {}, axis);
    }
  }

  // The latest values are the likeliest, so that guards and indices are often about the same ones.
  ValueId any() {
    const u32 back = choices_.below(2) == 0 ? choices_.below(2) : choices_.below(values_.size());
    return values_[values_.size() - 1 - back];
  }
  ValueId any(ScalarType type) {
    return choices_.below(3) == 1 ? builder_.constant(type, choices_.number()) : builder_.cast(type, any());
  }

  ValueId expression() {
    // Operations on the same operands are those that a proof may take for one another.
    if (!last_operands_ || choices_.below(3) != 1) {
      const ValueId first = any();
      last_operands_ = {first, any(builder_.type_of(first))};
    }
    const auto [a, b] = *last_operands_;
    const ScalarType type = builder_.type_of(a);
    switch (choices_.below(16)) {
      case 1: return builder_.cast(usual_type_, source());
      case 2: return builder_.cast(choices_.among(kIntegers), a);
      case 3: return builder_.select(condition(0), a, b);
      case 4: return builder_.cast(type, condition(0));
      case 5:
        return builder_.binary(Op::subtract, a, builder_.binary(Op::multiply, builder_.binary(Op::divide, a, b), b));
      case 6: return builder_.unary(choices_.among({Op::negate, Op::bit_not, Op::abs, Op::popcount}), a);
      case 7: return hidden(a);
      case 8: return builder_.binary(choices_.among({Op::bit_and, Op::bit_or, Op::bit_xor}), a, b);
      case 9: return builder_.binary(choices_.among({Op::shift_left, Op::shift_right, Op::multiply_high}), a, b);
      case 10: return builder_.binary(choices_.among({Op::min, Op::max}), a, b);
      case 11:
      case 12: return builder_.binary(choices_.among({Op::divide, Op::remainder}), a, b);
      default: return builder_.binary(choices_.among({Op::add, Op::add, Op::subtract, Op::multiply}), a, b);
    }
  }

  /// By a way that the proof does not follow, or by a change of sign that it does.
  ValueId hidden(ValueId value) {
    const ScalarType type = builder_.type_of(value);
    if (choices_.below(2) == 1) {
      if (ir::size_bytes(type) != 4) return builder_.cast(type, builder_.cast(ScalarType::f32, value));
      return builder_.bitcast(type == kU32 ? ScalarType::i32 : kU32, value);
    }
    const u32 variable = builder_.new_variable(type);
    builder_.store_variable(variable, value);
    return builder_.load_variable(variable);
  }

  ValueId condition(u32 depth) {
    const u32 kind = depth == 2 ? 0 : choices_.below(10);
    if (kind == 1) return builder_.unary(Op::bit_not, condition(depth + 1));
    if (kind == 2) return builder_.cast(kBool, any());
    if (kind == 3 || kind == 4) {
      const Op op = choices_.among({Op::bit_and, Op::bit_or, Op::bit_and, Op::bit_xor, Op::equal, Op::not_equal});
      return builder_.emit(op, kBool, {condition(depth + 1), condition(depth + 1)});
    }
    ValueId a = choices_.below(2) == 1 ? expression() : any();
    ValueId b = any(builder_.type_of(a));
    if (choices_.below(3) == 1) std::swap(a, b);
    return builder_.compare(choices_.among({Op::less, Op::less_equal, Op::less, Op::equal, Op::not_equal}), a, b);
  }

  Choices& choices_;
  ir::Builder builder_;
  ScalarType usual_type_;
  u32 turns_;
  std::vector<ValueId> values_;
  std::optional<std::pair<ValueId, ValueId>> last_operands_;
};

}  // namespace

u64 Choices::number() {
  const u64 small = below(18);
  switch (below(8)) {
    case 1: return 0 - small;
    case 2: return (u64{1} << below(64)) + small % 4 - 2;
    case 3: return small % 4 - (u64{1} << among({7U, 8U, 31U, 32U, 63U}));
    default: return small;
  }
}

ir::Kernel random_indexing(Choices& choices) {
  const ElementType element =
      choices.among({element_type_of<u32>(), element_type_of<u8>(), element_type_of<Vec<u16, 3>>()});
  const Parameter number{Parameter::Kind::scalar, element_type_of<u64>()};
  ir::Kernel kernel{.name = "indexing",
                    .options = {.group_size = choices.among<GroupSize>({{4}, {1}, {3, 2}, {2, 1, 2}, {20}})},
                    .parameters = {{Parameter::Kind::buffer, element}, number, number, number},
                    .memories = {{.element = element}, {ir::Space::shared, element, 0, 1 + choices.below(40)}}};
  Writer(choices, kernel).write();
  return kernel;
}

}  // namespace reprise::fuzz
