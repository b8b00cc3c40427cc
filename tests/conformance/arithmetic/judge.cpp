#include "judge.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "support/error_bounds.hpp"
#include "true_value.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using S = ScalarType;

constexpr f64 kWrong = std::numeric_limits<f64>::infinity();

bool is_flushable(Real value, S type) {
  return ir::is_float(type) && type != S::f16 && std::fabs(value) < least_normal(type);
}

f64 float_error(ir::Operation operation, const Operands& operands, u64 bits, bool flushes_subnormals) {
  const S type = operation.type;
  const Real truth = true_value(operation, operands);
  const Real result = value_of(bits, type);
  if (std::isnan(truth) || std::isnan(result)) return std::isnan(truth) && std::isnan(result) ? 0 : kWrong;
  if (flushes_subnormals && truth == 0 && result != 0 && is_flushable(result, type)) return 0;
  if (truth == 0 || std::isinf(truth)) return bits == nearest_bits(truth, type) ? 0 : kWrong;

  const f64 bound = error_bound_ulps(operation.op, type);
  const Real unit = unit_in_last_place(truth, type);
  if (flushes_subnormals && is_flushable(result, type) && is_flushable(std::fabs(truth) - bound * unit, type)) return 0;
  if (operation.op == Op::lgamma && value_of(operands[0], type) < 0 && std::fabs(truth) < kLeastLgammaScale) {
    return static_cast<f64>(std::fabs(result - truth) / unit_in_last_place(kLeastLgammaScale, type));
  }
  if (std::signbit(result) != std::signbit(truth)) return kWrong;
  if (bound <= 0.5 && bits != nearest_bits(truth, type)) return kWrong;
  if (!std::isinf(result)) return static_cast<f64>(std::fabs(result - truth) / unit);
  const Real past_greatest = std::ldexp(Real{2}, format_of(type).greatest_exponent);
  return static_cast<f64>(std::fmax(past_greatest - std::fabs(truth), 0) / unit);
}

// Where subnormals flush, each subnormal operand may count as itself or as zero.
f64 error_of(ir::Operation operation, const Operands& operands, u64 result, bool flushes_subnormals, u32 first = 0) {
  f64 error = 0;
  if (ir::is_float(operation.type)) {
    error = float_error(operation, operands, result, flushes_subnormals);
  } else {
    error = result == true_bits(operation, operands) ? 0 : kWrong;
  }
  if (!flushes_subnormals || error == 0) return error;
  for (u32 index = first; index < operand_count(operation.op); ++index) {
    const Real operand = value_of(operands.at(index), operation.operand_type);
    if (!is_flushable(operand, operation.operand_type)) continue;
    Operands flushed = operands;
    flushed.at(index) = nearest_bits(operand * 0, operation.operand_type);
    error = std::fmin(error, error_of(operation, flushed, result, true, index + 1));
  }
  return error;
}

std::string show(u64 bits, S type) {
  return ir::is_float(type) ? fmt::format("{}", ir::float_value(bits, type)) : fmt::format("{:#x}", bits);
}

std::string describe(const Calculation& calculation, std::size_t input) {
  const auto [op, type, operand_type] = calculation.operation;
  const Operands& operands = calculation.inputs[input];
  std::string text = fmt::format("{} {}(", ir::name_of(type), ir::name_of(op));
  for (u32 index = 0; index < operand_count(op); ++index) {
    text += fmt::format("{}{}{} {}", index == 0 ? "" : ", ", calculation.is_constant.at(index) ? "constant " : "",
                        ir::name_of(operand_type), show(operands.at(index), operand_type));
  }
  const u64 expected = ir::is_float(type) ? nearest_bits(true_value(calculation.operation, operands), type)
                                          : true_bits(calculation.operation, operands);
  return fmt::format("{}) gave {} for {}", text, show(calculation.results[input], type), show(expected, type));
}

}  // namespace

Verdict judge(const Calculation& calculation, bool flushes_subnormals) {
  f64 worst_error = 0;
  std::size_t worst_input = 0;
  for (std::size_t input = 0; input < calculation.inputs.size(); ++input) {
    const f64 error =
        error_of(calculation.operation, calculation.inputs[input], calculation.results.at(input), flushes_subnormals);
    if (error <= worst_error) continue;
    worst_error = error;
    worst_input = input;
  }
  return {worst_error, error_bound_ulps(calculation.operation.op, calculation.operation.type),
          describe(calculation, worst_input)};
}

void print(const Verdict& verdict) { fmt::print("{:6.2f} ULP  {}\n", verdict.error_ulps, verdict.worst_case); }

void expect_within_bound(const Verdict& verdict) {
  if (verdict.error_ulps > verdict.bound_ulps)
    ADD_FAILURE() << verdict.worst_case << ": " << verdict.error_ulps << " ULP";
}

void expect_within_bounds(std::span<const Calculation> calculations, bool flushes_subnormals) {
  for (const Calculation& calculation : calculations) expect_within_bound(judge(calculation, flushes_subnormals));
}

}  // namespace reprise::test
