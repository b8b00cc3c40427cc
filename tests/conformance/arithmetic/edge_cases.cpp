#include "edge_cases.hpp"

#include <cmath>
#include <limits>

#include "true_value.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using S = ScalarType;
using Values = std::vector<u64>;

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

u64 sign_bit(S type) { return u64{1} << (ir::size_bits(type) - 1); }

void add_with_negatives(Values& values, S type, std::initializer_list<u64> magnitudes) {
  for (const u64 bits : magnitudes) {
    values.push_back(ir::truncate(bits, type));
    values.push_back(ir::truncate(ir::is_float(type) ? bits ^ sign_bit(type) : 0 - bits, type));
  }
}

// Those that compilers have rules for.
Values identities(S type) {
  if (type == S::boolean) return {0, 1};
  if (!ir::is_float(type)) return {0, ir::truncate(~u64{0}, type), sign_bit(type), ir::size_bits(type)};
  return {0, sign_bit(type), ir::float_bits(1, type), nearest_bits(kInfinity, type), ir::float_bits(NAN, type)};
}

// The fewer operands an operation has, the more values each can be given.
Values edges(S type, u32 operands) {
  Values values = identities(type);
  if (type == S::boolean) return values;
  if (!ir::is_float(type)) {
    add_with_negatives(values, type, {1, 2, 7, ir::size_bits(type) + 1, sign_bit(type) - 1, 0x9e3779b97f4a7c15});
    if (operands > 1) return values;
    // Ties of each float type, and their neighbours, which rounding twice would take for ties.
    for (const u32 top : {14U, 15U, 30U, 31U, 62U, 63U}) {
      for (const u32 digits : {8U, 11U, 24U, 53U}) {
        if (top >= ir::size_bits(type) || digits > top) continue;
        const u64 half_unit = u64{1} << (top - digits);
        const u64 tie = (u64{1} << top) + half_unit;
        add_with_negatives(values, type, {tie, tie + 1, tie + 2 * half_unit, tie + 2 * half_unit - 1});
      }
    }
    add_with_negatives(values, type, {65519, 65520});
    return values;
  }

  const auto bits = [&](Real value) { return nearest_bits(value, type); };
  const u64 greatest = bits(kInfinity) - 1;
  values.insert(values.end(), {bits(-kInfinity), bits(-1.5), 1, greatest, greatest ^ sign_bit(type)});
  if (operands > 2) return values;
  values.push_back(bits(-1));
  add_with_negatives(values, type, {bits(least_normal(type)), bits(0.5), bits(1) + 1, bits(2), bits(3), bits(1000)});
  if (operands > 1) return values;

  const auto add_around = [&](Real value) {
    if (bits(value) != 0) add_with_negatives(values, type, {bits(value) - 1, bits(value), bits(value) + 1});
  };
  for (const int power : {-1, 0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64}) add_around(std::ldexp(1.0, power));
  for (const S narrow : {S::f16, S::bf16, S::f32}) {
    const Real unit = unit_in_last_place(1, narrow);
    const Real least = least_normal(narrow) * unit;
    const Real overflow = std::ldexp(2 - unit / 2, format_of(narrow).greatest_exponent);
    for (const Real tie : {1 + unit / 2, 1 + 3 * unit / 2, least / 2, 3 * least / 2, overflow}) add_around(tie);
  }
  add_with_negatives(values, type,
                     {1, bits(least_normal(type)) - 1, bits(2.5), bits(3.5), bits(1e10), sign_bit(type) - 1});
  return values;
}

std::vector<Operands> combinations(const std::array<Values, 3>& columns) {
  std::vector<Operands> inputs;
  for (const u64 a : columns[0]) {
    for (const u64 b : columns[1]) {
      for (const u64 c : columns[2]) inputs.push_back({a, b, c});
    }
  }
  return inputs;
}

std::array<Values, 3> edge_columns(ir::Operation operation) {
  std::array<Values, 3> columns{Values{0}, Values{0}, Values{0}};
  const u32 count = operand_count(operation.op);
  for (u32 index = 0; index < count; ++index) columns.at(index) = edges(operation.operand_type, count);
  return columns;
}

void add_range(std::vector<ir::Operation>& operations, Op first, Op last, S type, S operand_type) {
  for (auto op = static_cast<u32>(first); op <= static_cast<u32>(last); ++op) {
    operations.push_back({static_cast<Op>(op), type, operand_type});
  }
}

}  // namespace

std::vector<S> float_types(const DeviceInfo& device) {
  std::vector<S> types{S::f16, S::bf16, S::f32};
  if (device.has_f64) types.push_back(S::f64);
  return types;
}

std::vector<ir::Operation> basic_operations(S type) {
  std::vector<ir::Operation> operations;
  if (type == S::boolean) {
    add_range(operations, Op::bit_and, Op::bit_not, type, type);
  } else if (ir::is_integer(type)) {
    add_range(operations, Op::add, Op::reverse_bits, type, type);
  } else {
    add_range(operations, Op::add, Op::divide, type, type);
    add_range(operations, Op::abs, Op::max, type, type);
    add_range(operations, Op::floor, Op::copysign, type, type);
  }
  add_range(operations, Op::equal, type == S::boolean ? Op::not_equal : Op::less_equal, S::boolean, type);
  return operations;
}

std::vector<ir::Operation> math_functions(S type) {
  std::vector<ir::Operation> operations{{Op::add, type}, {Op::multiply, type}, {Op::divide, type}};
  add_range(operations, Op::fma, Op::fmod, type, type);
  return operations;
}

std::vector<ir::Operation> casts(const DeviceInfo& device) {
  std::vector<S> types = float_types(device);
  types.insert(types.end(), kIntegerTypes.begin(), kIntegerTypes.end());
  types.push_back(S::boolean);
  std::vector<ir::Operation> operations;
  for (const S from : types) {
    for (const S to : types) {
      if (from != to) operations.push_back({Op::cast, to, from});
    }
  }
  return operations;
}

std::vector<Calculation> at_edges(const std::vector<ir::Operation>& operations) {
  std::vector<Calculation> calculations;
  calculations.reserve(operations.size());
  for (const ir::Operation operation : operations)
    calculations.push_back({operation, combinations(edge_columns(operation))});
  return calculations;
}

std::vector<Calculation> with_constants(ir::Operation operation) {
  const u32 count = operand_count(operation.op);
  const Values constants = identities(operation.operand_type);
  const std::array<Values, 3> from_memory = edge_columns(operation);
  std::vector<Calculation> calculations;
  for (const u64 constant : constants) {
    for (u32 index = 0; index < count; ++index) {
      std::array<Values, 3> columns = from_memory;
      columns.at(index) = {constant};
      calculations.push_back({operation, combinations(columns), {index == 0, index == 1, index == 2}});
    }
  }
  // The least integer by -1, and infinity with -0.
  const u64 first = ir::is_float(operation.operand_type) ? constants.at(3) : constants.at(2 % constants.size());
  if (count == 2) calculations.push_back({operation, {{first, constants[1], 0}}, {true, true, false}});
  return calculations;
}

}  // namespace reprise::test
