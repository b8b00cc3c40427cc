// Tracing of arithmetic, conversions and the parts of values.

#include <algorithm>
#include <cstring>
#include <limits>

#include "ir/passes/fuse_multiply_add.hpp"
#include "lang/tracer.hpp"

namespace reprise::detail {
namespace {

using ir::Op;
using ir::ValueId;
using lang::Node;
using lang::Parts;
using lang::Tracer;

// These look at bits, so that no assumption of `Math::fast` can remove them.
ValueId classify(Tracer& tracer, std::string_view test, ValueId value) {
  const ScalarType type = tracer.type_of(value);
  const ScalarType word = ir::unsigned_of_size(ir::size_bytes(type));
  const ValueId bits = tracer.bitcast(word, value);
  const ValueId below_sign = tracer.constant(word, ir::truncate(~u64{0}, word) >> 1U);
  if (test == "signbit") return tracer.compare(Op::less, below_sign, bits);
  const ValueId magnitude = tracer.binary(Op::bit_and, bits, below_sign);
  const ValueId infinity = tracer.constant(word, ir::float_bits(std::numeric_limits<f64>::infinity(), type));
  if (test == "isnan") return tracer.compare(Op::less, infinity, magnitude);
  return tracer.compare(test == "isinf" ? Op::equal : Op::less, magnitude, infinity);
}

ValueId rotate(Tracer& tracer, bool leftwards, ValueId value, ValueId count) {
  const ScalarType type = tracer.type_of(value);
  const ScalarType word = ir::unsigned_of_size(ir::size_bytes(type));
  const ValueId bits = tracer.bitcast(word, value);
  const ValueId forth = lang::wrapping_cast(tracer, word, count);
  const ValueId back = lang::wrapping(tracer, Op::subtract, tracer.constant(word, 0), forth);
  const ValueId high = lang::wrapping(tracer, Op::shift_left, bits, leftwards ? forth : back);
  const ValueId low = lang::wrapping(tracer, Op::shift_right, bits, leftwards ? back : forth);
  return tracer.bitcast(type, tracer.binary(Op::bit_or, high, low));
}

// `(a + b - 1) / b` would wrap near the type's greatest value.
ValueId ceil_divide(Tracer& tracer, ValueId dividend, ValueId divisor) {
  const ScalarType type = tracer.type_of(dividend);
  const ValueId zero = tracer.constant(type, 0);
  const ValueId quotient = tracer.binary(Op::divide, dividend, divisor);
  ValueId rounded_down = tracer.compare(Op::not_equal, lang::wrapping(tracer, Op::remainder, dividend, divisor), zero);
  if (ir::is_signed(type)) {
    const ValueId signs_agree = tracer.compare(Op::less_equal, zero, tracer.binary(Op::bit_xor, dividend, divisor));
    rounded_down = tracer.binary(Op::bit_and, rounded_down, signs_agree);
  }
  return tracer.binary(Op::add, quotient, tracer.cast(type, rounded_down));
}

ValueId vote(Tracer& tracer, bool needs_all, ValueId condition) {
  const ValueId counted = needs_all ? tracer.unary(Op::bit_not, condition) : condition;
  const ValueId ballot = tracer.emit(Op::subgroup_ballot, ScalarType::u64, {counted});
  return tracer.compare(needs_all ? Op::equal : Op::not_equal, ballot, tracer.constant(ScalarType::u64, 0));
}

ValueId apply_to_lane(Tracer& tracer, std::string_view name, Parts operands) {
  if (name.starts_with("is") || name == "signbit") return classify(tracer, name, operands[0]);
  if (name.starts_with("rotate_")) return rotate(tracer, name == "rotate_left", operands[0], operands[1]);
  if (name == "fusable_multiply") {
    return tracer.define({.op = Op::multiply,
                          .type = tracer.type_of(operands[0]),
                          .immediate = ir::kMayBeFused,
                          .operands = std::move(operands)});
  }
  if (name == "ceil_div") return ceil_divide(tracer, operands[0], operands[1]);
  if (name == "subgroup_any" || name == "subgroup_all") return vote(tracer, name == "subgroup_all", operands[0]);

  constexpr std::string_view kWrapping = "wrapping_";
  const bool wraps = name.starts_with(kWrapping);
  const Op op = lang::op_named(name.substr(wraps ? kWrapping.size() : 0));
  ScalarType type = tracer.type_of(operands[op == Op::select ? 1 : 0]);
  const bool converts_count = (op == Op::shift_left || op == Op::shift_right) && tracer.type_of(operands[1]) != type;
  if (converts_count) operands[1] = lang::wrapping_cast(tracer, type, operands[1]);
  if (op >= Op::equal && op <= Op::less_equal) type = ScalarType::boolean;
  if (op == Op::subgroup_ballot) type = ScalarType::u64;
  return tracer.define({.op = op,
                        .type = type,
                        .wraps = wraps,
                        .immediate = converts_count ? ir::kCountWasConverted : 0,
                        .operands = std::move(operands)});
}

Parts cross(Tracer& tracer, const Parts& a, const Parts& b) {
  Parts product;
  for (u32 lane = 0; lane < 3; ++lane) {
    const ValueId plus = tracer.binary(Op::multiply, a[(lane + 1) % 3], b[(lane + 2) % 3]);
    const ValueId minus = tracer.binary(Op::multiply, a[(lane + 2) % 3], b[(lane + 1) % 3]);
    product.push_back(tracer.binary(Op::subtract, plus, minus));
  }
  return product;
}

}  // namespace

Value trace::apply(std::string_view operation, std::initializer_list<Input> inputs, Line line) {
  Tracer& tracer = Tracer::at(line);
  std::vector<Parts> operands;
  std::size_t lanes = 1;
  for (const Input& input : inputs) lanes = std::max(lanes, operands.emplace_back(tracer.parts(input)).size());
  if (operation == "cross") return tracer.add(cross(tracer, operands[0], operands[1]));

  Parts results;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    Parts in_lane;
    // One condition chooses between all the words of two structs.
    for (const Parts& operand : operands) in_lane.push_back(operand[operand.size() == 1 ? 0 : lane]);
    results.push_back(apply_to_lane(tracer, operation, std::move(in_lane)));
  }
  return tracer.add(std::move(results));
}

Value trace::fold(std::string_view operation, const Input& vector) {
  Tracer& tracer = Tracer::at(vector.line);
  const Parts lanes = tracer.parts(vector);
  ValueId total = lanes.front();
  for (const ValueId lane : std::span(lanes).subspan(1)) total = tracer.binary(lang::op_named(operation), total, lane);
  return tracer.add(total);
}

Value trace::cast(const Input& input, ScalarType type, bool wraps) {
  Tracer& tracer = Tracer::at(input.line);
  Parts lanes = tracer.parts(input);
  for (ValueId& lane : lanes) lane = wraps ? lang::wrapping_cast(tracer, type, lane) : tracer.cast(type, lane);
  return tracer.add(std::move(lanes));
}

Value trace::constant(ElementType type, const void* bytes, Line line) {
  const ScalarType part = lang::part_type(type);
  const auto bits_of = [&](u32 index) {
    u64 bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(bytes) + index * ir::size_bytes(part), ir::size_bytes(part));
    return bits;
  };
  if (lang::part_count(type) == 1) return {Value::kBits, bits_of(0)};
  Tracer& tracer = Tracer::at(line);
  Parts parts;
  for (u32 index = 0; index < lang::part_count(type); ++index) parts.push_back(tracer.constant(part, bits_of(index)));
  return tracer.add(std::move(parts));
}

Value trace::gather(std::initializer_list<Input> lanes) {
  Tracer& tracer = Tracer::at(lanes.begin()->line);
  Parts parts;
  for (const Input& lane : lanes) parts.push_back(tracer.scalar(lane));
  return tracer.add(std::move(parts));
}

Value trace::extract(const Input& whole, u32 offset_bytes, ElementType type) {
  Tracer& tracer = Tracer::at(whole.line);
  if (!lang::is_constant(whole)) {
    if (Node field = tracer.node(whole.value); field.kind == Node::Kind::argument) {
      field.offset_bytes += offset_bytes;
      if (type.scalar == ScalarType::structure) return tracer.add(std::move(field));
      return tracer.add(tracer.fetch_argument(field.target, field.offset_bytes, type));
    }
  }
  return tracer.add(lang::extract(tracer, tracer.parts(whole), offset_bytes, type));
}

Value trace::insert(const Input& whole, u32 offset_bytes, const Input& part) {
  Tracer& tracer = Tracer::at(whole.line);
  Parts parts = tracer.parts(whole);
  lang::insert(tracer, parts, offset_bytes, tracer.parts(part));
  return tracer.add(std::move(parts));
}

}  // namespace reprise::detail
