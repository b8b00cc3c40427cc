#include "ir/value_range.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

using Interval = std::optional<std::pair<u64, u64>>;

u64 all_ones_to(u64 bits) { return bits == 0 ? 0 : ~u64{0} >> std::countl_zero(bits); }

Interval source_interval(const Instruction& source, const Kernel& kernel) {
  const auto [x, y, z] = kernel.options.group_size;
  switch (source.op) {
    case Op::constant: return {{source.immediate, source.immediate}};
    case Op::local_id: return {{0, (source.immediate == 0 ? x : source.immediate == 1 ? y : z) - 1}};
    case Op::subgroup_lane:
    case Op::subgroup_id: return {{0, x * y * z - 1}};
    default: return std::nullopt;
  }
}

/// For two operands of one integer type. The caller discards an interval that passes the type's own.
Interval binary_interval(Op op, ScalarType type, const ValueRange& a, const ValueRange& b) {
  const bool is_natural = is_never_negative(a, type) && is_never_negative(b, type);
  const bool is_plain_count = b.high < size_bits(type);
  u64 high = 0;
  switch (op) {
    case Op::add: return __builtin_add_overflow(a.high, b.high, &high) ? Interval() : Interval({a.low + b.low, high});
    case Op::subtract: return a.low < b.high ? Interval() : Interval({a.low - b.high, a.high - b.low});
    case Op::multiply:
      return __builtin_mul_overflow(a.high, b.high, &high) ? Interval() : Interval({a.low * b.low, high});
    case Op::bit_and: return {{0, std::min(a.high, b.high)}};
    case Op::bit_or:
    case Op::bit_xor: return {{0, all_ones_to(a.high | b.high)}};
    case Op::shift_left:
      return is_plain_count && a.high <= ~u64{0} >> b.high ? Interval({a.low << b.low, a.high << b.high}) : Interval();
    case Op::shift_right:
      return is_plain_count && is_natural ? Interval({a.low >> b.high, a.high >> b.low}) : Interval();
    case Op::divide: return is_natural ? Interval({0, a.high / std::max<u64>(b.low, 1)}) : Interval();
    case Op::remainder: return is_natural ? Interval({0, std::min(a.high, std::max<u64>(b.high, 1) - 1)}) : Interval();
    case Op::min: return is_natural ? Interval({std::min(a.low, b.low), std::min(a.high, b.high)}) : Interval();
    case Op::max:
      if (is_natural) return {{std::max(a.low, b.low), std::max(a.high, b.high)}};
      return is_never_negative(a, type) || is_never_negative(b, type) ? Interval({0, greatest_positive(type)})
                                                                      : Interval();
    default: return std::nullopt;
  }
}

u32 binary_trailing_zeros(Op op, ScalarType type, const ValueRange& a, const ValueRange& b) {
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::min:
    case Op::max: return std::min(a.trailing_zeros, b.trailing_zeros);
    case Op::bit_and: return std::max(a.trailing_zeros, b.trailing_zeros);
    case Op::multiply: return a.trailing_zeros + b.trailing_zeros;
    case Op::shift_left: return a.trailing_zeros + (b.high < size_bits(type) ? static_cast<u32>(b.low) : 0);
    default: return 0;
  }
}

}  // namespace

ValueRange range_of(const Instruction& instruction, const Kernel& kernel, std::span<const ValueRange> ranges) {
  const Op op = instruction.op;
  const ScalarType type = instruction.type;
  const auto operand = [&](std::size_t index) { return ranges[instruction.operands[index]]; };
  ValueRange range{0, type == ScalarType::boolean ? 1 : truncate(~u64{0}, type)};
  Interval interval;

  if (is_source(op)) {
    interval = source_interval(instruction, kernel);
    if (op == Op::constant) range.trailing_zeros = static_cast<u32>(std::countr_zero(instruction.immediate));
  } else if (!is_integer(type)) {
    return range;
  } else if (op == Op::for_) {
    if (is_never_negative(operand(0), type) && is_never_negative(operand(2), type)) {
      interval = {operand(0).low, std::clamp<u64>(operand(1).high, 1, greatest_positive(type)) - 1};
    }
    range.trailing_zeros = std::min(operand(0).trailing_zeros, operand(2).trailing_zeros);
  } else if (op == Op::select) {
    interval = {std::min(operand(1).low, operand(2).low), std::max(operand(1).high, operand(2).high)};
    range.trailing_zeros = std::min(operand(1).trailing_zeros, operand(2).trailing_zeros);
  } else if (op == Op::cast && !is_float(kernel.value_types[instruction.operands[0]])) {
    if (is_never_negative(operand(0), kernel.value_types[instruction.operands[0]]))
      interval = {operand(0).low, operand(0).high};
    range.trailing_zeros = operand(0).trailing_zeros;
  } else if (op == Op::popcount || op == Op::count_leading_zeros || op == Op::count_trailing_zeros) {
    interval = {0, size_bits(type)};
  } else if (is_arithmetic(op) && instruction.operands.size() == 2) {
    interval = binary_interval(op, type, operand(0), operand(1));
    range.trailing_zeros = binary_trailing_zeros(op, type, operand(0), operand(1));
  }

  if (interval && interval->first <= interval->second && interval->second <= range.high) {
    std::tie(range.low, range.high) = *interval;
  }
  range.trailing_zeros = std::min(range.trailing_zeros, 64U);
  return range;
}

}  // namespace reprise::ir
