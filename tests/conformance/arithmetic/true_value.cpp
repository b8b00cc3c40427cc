#include "true_value.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace reprise::test {
namespace {

using ir::Op;
using S = ScalarType;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

static_assert(std::numeric_limits<Real>::digits >= 64, "the references need a long double that is wider than f64");

Wide integer_of(u64 bits, S type) { return ir::is_signed(type) ? Wide{ir::sign_extend(bits, type)} : Wide{bits}; }

// Rounding to `Real` first could turn a near miss into a tie, so an f64 is rounded by the host itself.
template <class T>
Real basic_arithmetic(Op op, T x, T y) {
  return op == Op::add ? x + y : op == Op::subtract ? x - y : x * y;
}

Real lesser(Real x, Real y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  return x < y || (x == y && std::signbit(x)) ? x : y;
}

// Walks over the bits, from the lowest.
u64 bit_function(Op op, u64 bits, u32 width) {
  u64 result = op == Op::count_leading_zeros || op == Op::count_trailing_zeros ? width : 0;
  for (u64 bit = 0; bit < width; ++bit) {
    if (((bits >> bit) & 1U) == 0) continue;
    if (op == Op::popcount) ++result;
    if (op == Op::count_leading_zeros) result = width - 1 - bit;
    if (op == Op::count_trailing_zeros) result = std::min(result, bit);
    if (op == Op::reverse_bits) result |= u64{1} << (width - 1 - bit);
  }
  return result;
}

Wide saturate(Real x, S type) {
  if (std::isnan(x)) return 0;
  const Real count = std::ldexp(Real{1}, static_cast<int>(ir::size_bits(type)));
  const Real least = ir::is_signed(type) ? -count / 2 : 0;
  return static_cast<Wide>(std::clamp(x, least, least + count - 1));
}

Wide integer_result(Op op, S type, u64 a, u64 b) {
  const u32 width = ir::size_bits(type);
  const Wide x = integer_of(a, type);
  const Wide y = integer_of(b, type);
  const UnsignedWide product = static_cast<UnsignedWide>(x) * static_cast<UnsignedWide>(y);
  switch (op) {
    case Op::cast: return x;
    case Op::add: return x + y;
    case Op::subtract: return x - y;
    case Op::multiply: return static_cast<u64>(product);
    case Op::multiply_high: return static_cast<u64>(product >> width);
    case Op::negate: return -x;
    case Op::divide: return y == 0 ? 0 : x / y;
    case Op::remainder: return y == 0 ? 0 : x % y;
    case Op::abs: return x < 0 ? -x : x;
    case Op::min: return std::min(x, y);
    case Op::max: return std::max(x, y);
    case Op::bit_and: return x & y;
    case Op::bit_or: return x | y;
    case Op::bit_xor: return x ^ y;
    case Op::bit_not: return type == S::boolean ? 1 - x : ~x;
    case Op::shift_left: return a << (b % width);
    case Op::shift_right: return x >> (b % width);
    default: return bit_function(op, a, width);
  }
}

}  // namespace

FloatFormat format_of(S type) {
  switch (type) {
    case S::f16: return {11, 15};
    case S::bf16: return {8, 127};
    case S::f32: return {24, 127};
    default: return {53, 1023};
  }
}

Real least_normal(S type) { return std::ldexp(Real{1}, 1 - format_of(type).greatest_exponent); }

Real unit_in_last_place(Real value, S type) {
  const auto [digits, greatest] = format_of(type);
  return std::ldexp(Real{1}, std::clamp(std::ilogb(value), 1 - greatest, greatest) + 1 - digits);
}

u64 nearest_bits(Real value, S type) {
  const Real unit = unit_in_last_place(value, type);
  return ir::float_bits(static_cast<f64>(std::rint(value / unit) * unit), type);
}

Real value_of(u64 bits, S type) {
  return ir::is_float(type) ? ir::float_value(bits, type) : static_cast<Real>(integer_of(bits, type));
}

Real true_value(ir::Operation operation, const Operands& operands) {
  const Op op = operation.op;
  const Real x = value_of(operands[0], operation.operand_type);
  const Real y = value_of(operands[1], operation.operand_type);
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return operation.type == S::f64 ? basic_arithmetic(op, static_cast<f64>(x), static_cast<f64>(y))
                                      : basic_arithmetic(op, x, y);
    case Op::cast: return x;
    case Op::negate: return -x;
    case Op::divide: return x / y;
    case Op::min: return lesser(x, y);
    case Op::max: return -lesser(-x, -y);
    case Op::fma: return std::fma(x, y, value_of(operands[2], operation.type));
    case Op::rsqrt: return 1 / std::sqrt(x);
    case Op::abs: return std::abs(x);
    case Op::floor: return std::floor(x);
    case Op::ceil: return std::ceil(x);
    case Op::trunc: return std::trunc(x);
    case Op::round: return std::round(x);
    case Op::rint: return std::rint(x);
    case Op::sqrt: return std::sqrt(x);
    case Op::cbrt: return std::cbrt(x);
    case Op::exp: return std::exp(x);
    case Op::exp2: return std::exp2(x);
    case Op::expm1: return std::expm1(x);
    case Op::log: return std::log(x);
    case Op::log2: return std::log2(x);
    case Op::log10: return std::log10(x);
    case Op::log1p: return std::log1p(x);
    case Op::sin: return std::sin(x);
    case Op::cos: return std::cos(x);
    case Op::tan: return std::tan(x);
    case Op::asin: return std::asin(x);
    case Op::acos: return std::acos(x);
    case Op::atan: return std::atan(x);
    case Op::sinh: return std::sinh(x);
    case Op::cosh: return std::cosh(x);
    case Op::tanh: return std::tanh(x);
    case Op::asinh: return std::asinh(x);
    case Op::acosh: return std::acosh(x);
    case Op::atanh: return std::atanh(x);
    case Op::erf: return std::erf(x);
    case Op::erfc: return std::erfc(x);
    case Op::lgamma: return std::lgamma(x);
    case Op::tgamma: return std::tgamma(x);
    case Op::copysign: return std::copysign(x, y);
    case Op::pow: return std::pow(x, y);
    case Op::atan2: return std::atan2(x, y);
    case Op::hypot: return std::hypot(x, y);
    case Op::fmod: return std::fmod(x, y);
    default: throw std::logic_error("not an operation that gives a float");
  }
}

u64 true_bits(ir::Operation operation, const Operands& operands) {
  const auto [op, type, from] = operation;
  const Real x = value_of(operands[0], from);
  const Real y = value_of(operands[1], from);
  if (op == Op::equal) return x == y ? 1 : 0;
  if (op == Op::not_equal) return x != y ? 1 : 0;
  if (op == Op::less) return x < y ? 1 : 0;
  if (op == Op::less_equal) return x <= y ? 1 : 0;
  if (op == Op::cast && type == S::boolean) return x != 0 ? 1 : 0;
  const Wide result = ir::is_float(from) ? saturate(x, type) : integer_result(op, from, operands[0], operands[1]);
  return ir::truncate(static_cast<u64>(result), type);
}

}  // namespace reprise::test
