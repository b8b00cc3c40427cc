#include "backends/cpu/codegen/llvm/lanes.hpp"

#include "backends/cpu/codegen/llvm/arithmetic.hpp"
#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {

using ir::Instruction;
using ir::Op;
using ir::ValueId;

Lanes::Lanes(Module& of_module, const Shapes& of_shapes, Position at)
    : module(of_module),
      writer(module.writer),
      shapes(of_shapes),
      position(std::move(at)),
      width(module.plan.layout.width),
      mask(writer.constant(kBool.times(width), 1)) {}

Value Lanes::holds(ValueId id) const {
  return shapes.of(id).is_linear() ? writer.constant(kBool, 1) : values_.at(id).holds;
}

Value Lanes::vector(ValueId id) {
  const Shape shape = shapes.of(id);
  if (!shape.is_linear()) return values_.at(id).vector;
  const Value start = writer.splat(first(id), width);
  return shape.stride == 0 ? start
                           : writer.binary("add", start, writer.ramp(start.type, static_cast<u64>(shape.stride)));
}

Value Lanes::last_of(ValueId id, const Value& among) {
  if (shapes.of(id).is_uniform()) return first(id);
  const Value bits = writer.resize(writer.bits_of(among), 64);
  const Value above = writer.call("llvm.ctlz.i64", kI64, {bits, writer.constant(kBool, 1)});
  return writer.extract(vector(id), writer.binary("xor", above, 63));
}

Value Lanes::guarded_mask(const Instruction& access) {
  return access.guard == ir::kNoValue ? mask : writer.binary("and", mask, get(access.guard));
}

std::optional<ValueId> Lanes::widened_word(ValueId id) const {
  const Instruction& cast = *shapes.definitions.at(id);
  if (cast.op != Op::cast || cast.type != ScalarType::u64) return std::nullopt;
  const ScalarType from = module.plan.kernel.value_types[cast.operands[0]];
  return from == ScalarType::u32 || from == ScalarType::i32 ? std::optional(cast.operands[0]) : std::nullopt;
}

void Lanes::define(ValueId id, const Value& value) {
  if (shapes.of(id).is_linear()) {
    values_[id].first = value.is_vector() ? writer.extract(value, writer.constant(kI32, 0)) : value;
  } else {
    values_[id].vector = writer.splat(value, width);
  }
}

ir::Operation Lanes::operation_of(const Instruction& instruction) const {
  return {instruction.op, instruction.type, module.plan.kernel.value_types[instruction.operands[0]]};
}

Value Lanes::source(const Instruction& instruction) {
  const Type type = type_of(instruction.type);
  const auto id = [&](const Value& value) { return writer.resize(value, type.bits); };
  switch (instruction.op) {
    case Op::constant: return writer.constant(type, instruction.immediate);
    case Op::argument: return module.argument(type, instruction.target, instruction.offset_bytes);
    case Op::memory_size: return module.memory_size(instruction.target);
    case Op::memory_address:
      return writer.convert("ptrtoint", module.memory_start(instruction.target, position.vector), type);
    case Op::global_id: return id(position.global.at(instruction.immediate));
    case Op::group_id: return id(position.group.at(instruction.immediate));
    case Op::group_count: return id(module.groups(instruction.immediate));
    case Op::local_id: return id(position.local.at(instruction.immediate));
    case Op::subgroup_id: return id(position.vector);
    case Op::subgroup_lane: return writer.constant(type, 0);
    default: return writer.constant(type, subgroup_size(module.plan.target.instructions));
  }
}

void Lanes::compute_first(const Instruction& instruction) {
  std::vector<Value> operands;
  operands.reserve(instruction.operands.size());
  for (const ValueId operand : instruction.operands) operands.push_back(first(operand));
  values_[instruction.result].first = ir::is_source(instruction.op)
                                          ? source(instruction)
                                          : write_arithmetic(writer, operation_of(instruction), operands);
}

Reach Lanes::reach(const Instruction& guess) {
  std::vector<Progression> operands;
  operands.reserve(guess.operands.size());
  for (const ValueId operand : guess.operands) operands.push_back({first(operand), shapes.of(operand).stride});
  return reach_of(writer, operation_of(guess), operands);
}

/// A bounds check widens its index to compare it with a size, which would take two vectors.
std::optional<Value> Lanes::compare_as_words(const Instruction& instruction) {
  if (instruction.op != Op::less || !shapes.of(instruction.operands[1]).is_uniform()) return std::nullopt;
  const std::optional<ValueId> word = widened_word(instruction.operands[0]);
  if (!word) return std::nullopt;
  const Value limit = first(instruction.operands[1]);
  const bool is_small =
      limit.bits ? *limit.bits < kSmallBufferElements
                 : has_small_buffers && shapes.definitions.at(instruction.operands[1])->op == Op::memory_size;
  if (!is_small && ir::is_signed(module.plan.kernel.value_types[*word])) return std::nullopt;
  const Value index = vector(*word);
  const Value is_less = writer.compare("ult", index, writer.resize(limit, 32));
  return is_small ? is_less : writer.binary("or", is_less, writer.compare("ugt", limit, ~u32{0}));
}

void Lanes::compute(const Instruction& instruction) {
  const ValueId result = instruction.result;
  if (shapes.of(result).is_linear()) return compute_first(instruction);

  std::optional<Value> value = compare_as_words(instruction);
  if (!value) {
    std::vector<Value> operands;
    operands.reserve(instruction.operands.size());
    for (const ValueId operand : instruction.operands) operands.push_back(get(operand));
    value = write_arithmetic(writer, operation_of(instruction), operands);
  }
  define(result, *value);
  if (!shapes.addressing.contains(result)) return;

  compute_first(instruction);
  Value all_hold =
      shapes.guesses.contains(result) ? covers(writer, reach(instruction), width) : writer.constant(kBool, 1);
  for (const ValueId operand : instruction.operands) all_hold = writer.binary("and", all_hold, holds(operand));
  values_[result].holds = all_hold;
}

}  // namespace reprise::cpu::codegen
