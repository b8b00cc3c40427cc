#include "runtime/scalar_arithmetic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/errors.hpp"
#include "ir/types.hpp"

namespace reprise::detail {
namespace {

// Holds every value of every integer type, and their sums.
__extension__ using Wide = __int128;

Wide widen(u64 bits, ScalarType type) { return ir::is_signed(type) ? Wide{ir::sign_extend(bits, type)} : Wide{bits}; }

std::optional<u64> narrow(Wide value, ScalarType type) {
  const u64 bits = ir::truncate(static_cast<u64>(value), type);
  return widen(bits, type) == value ? std::optional(bits) : std::nullopt;
}

std::string text_of(u64 bits, ScalarType type) {
  return ir::is_signed(type) ? std::to_string(ir::sign_extend(bits, type)) : std::to_string(bits);
}

std::optional<u64> compute_integer(ScalarOp op, ScalarType type, Wide left, Wide right) {
  const bool divides = op == ScalarOp::divide || op == ScalarOp::remainder || op == ScalarOp::ceil_div;
  if (divides && right == 0) return std::nullopt;
  Wide product = 0;
  switch (op) {
    case ScalarOp::add: return narrow(left + right, type);
    case ScalarOp::subtract: return narrow(left - right, type);
    case ScalarOp::multiply:
      return __builtin_mul_overflow(left, right, &product) ? std::nullopt : narrow(product, type);
    case ScalarOp::divide: return narrow(left / right, type);
    case ScalarOp::remainder: return narrow(left % right, type);
    case ScalarOp::ceil_div: return narrow(left / right + (left % right != 0 && (left < 0) == (right < 0)), type);
    case ScalarOp::min: return narrow(std::min(left, right), type);
    case ScalarOp::max: return narrow(std::max(left, right), type);
  }
  return std::nullopt;
}

// An f64 has more than twice the digits of the narrower floats, so rounding its result again is still correct.
f64 compute_float(ScalarOp op, f64 left, f64 right) {
  switch (op) {
    case ScalarOp::add: return left + right;
    case ScalarOp::subtract: return left - right;
    case ScalarOp::multiply: return left * right;
    case ScalarOp::divide: return left / right;
    default: break;
  }
  if (std::isnan(left) || std::isnan(right)) return left + right;
  const bool left_is_less = left < right || (left == right && std::signbit(left));
  return left_is_less == (op == ScalarOp::min) ? left : right;
}

}  // namespace

std::optional<u64> compute(ScalarOp op, ScalarType type, u64 left, u64 right) {
  // Most of a replay's arithmetic is on sizes that are too small to overflow.
  if ((type == ScalarType::i64 || type == ScalarType::u64) && (left | right) >> 31U == 0) {
    if (op == ScalarOp::add) return left + right;
    if (op == ScalarOp::multiply) return left * right;
    if (op == ScalarOp::min) return std::min(left, right);
    if (op == ScalarOp::max) return std::max(left, right);
  }
  if (ir::is_integer(type)) return compute_integer(op, type, widen(left, type), widen(right, type));
  return ir::float_bits(compute_float(op, ir::float_value(left, type), ir::float_value(right, type)), type);
}

Error compute_error(ScalarOp op, ScalarType type, u64 left, u64 right) {
  constexpr std::array kSymbols{" + ", " - ", " * ", " / ", " % ", " / "};
  const std::string expression = text_of(left, type) + kSymbols.at(static_cast<u32>(op)) + text_of(right, type);
  const std::string name(ir::name_of(type));
  if (right == 0) return {ErrorCode::invalid_argument, "division by zero: " + expression, {}, "not zero", "0"};
  return {ErrorCode::invalid_argument, name + " overflow: " + expression, {}, "in the range of " + name, expression};
}

std::optional<u64> convert(u64 bits, ScalarType from, ScalarType to) {
  if (ir::is_float(from)) return ir::float_bits(ir::float_value(bits, from), to);
  const Wide value = widen(bits, from);
  if (ir::is_integer(to)) return narrow(value, to);
  if (to == ScalarType::f32) return std::bit_cast<u32>(static_cast<f32>(value));
  return ir::float_bits(static_cast<f64>(value), to);
}

Error convert_error(u64 bits, ScalarType from, ScalarType to) {
  const std::string expected = "in the range of " + std::string(ir::name_of(to));
  const std::string received = text_of(bits, from);
  return {
      ErrorCode::invalid_argument, "expected a number " + expected + ", received " + received, {}, expected, received};
}

Error Requirement::error(u64 value, u64 limit) const {
  const std::string expected = (relation == Relation::at_most ? "at most " : "") + std::to_string(limit);
  const Error bare = bad_argument(call, argument, expected, std::to_string(value), code);
  return reason.empty() ? bare : reworded(bare, std::string(bare.what()) + " (" + reason + ")");
}

}  // namespace reprise::detail
