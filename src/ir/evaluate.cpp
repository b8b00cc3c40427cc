#include "ir/evaluate.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace reprise::ir {
namespace {

// Holds any 64-bit integer exactly, on x86-64 and on AArch64.
using Extended = long double;
__extension__ using Unsigned128 = unsigned __int128;

constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();

constexpr u64 sign_bit(ScalarType type) { return u64{1} << (size_bits(type) - 1); }
constexpr u64 least(ScalarType type) { return is_signed(type) ? sign_bit(type) : 0; }
constexpr u64 greatest(ScalarType type) { return type == ScalarType::boolean ? 1 : truncate(~least(type), type); }
// Flipping the sign bit maps the signed order onto the unsigned one.
constexpr bool is_less(u64 a, u64 b, ScalarType type) { return (a ^ least(type)) < (b ^ least(type)); }
constexpr u64 extend(u64 bits, ScalarType type) {
  return is_signed(type) ? static_cast<u64>(sign_extend(bits, type)) : bits;
}

u64 divide(u64 a, u64 b, ScalarType type) {
  if (b == 0) return 0;
  if (!is_signed(type)) return a / b;
  return sign_extend(b, type) == -1 ? 0 - a : static_cast<u64>(sign_extend(a, type) / sign_extend(b, type));
}

u64 remainder(u64 a, u64 b, ScalarType type) { return b == 0 ? 0 : a - divide(a, b, type) * b; }

u64 multiply_high(u64 a, u64 b, ScalarType type) {
  if (size_bits(type) < 64) return (extend(a, type) * extend(b, type)) >> size_bits(type);
  auto high = static_cast<u64>((Unsigned128{a} * b) >> 64U);
  if (is_less(a, 0, type)) high -= b;
  if (is_less(b, 0, type)) high -= a;
  return high;
}

u64 reverse_bits(u64 a, ScalarType type) {
  u64 reversed = 0;
  for (u32 bit = 0; bit < size_bits(type); ++bit) reversed = (reversed << 1U) | ((a >> bit) & 1U);
  return reversed;
}

// The result may have bits above the type's.
u64 integer_arithmetic(Op op, ScalarType type, u64 a, u64 b) {
  const u32 width = size_bits(type);
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::negate: return 0 - a;
    case Op::divide: return divide(a, b, type);
    case Op::remainder: return remainder(a, b, type);
    case Op::multiply_high: return multiply_high(a, b, type);
    case Op::abs: return is_less(a, 0, type) ? 0 - a : a;
    case Op::min: return is_less(a, b, type) ? a : b;
    case Op::max: return is_less(a, b, type) ? b : a;
    case Op::shift_left: return a << (b & (width - 1));
    case Op::shift_right:
      return is_signed(type) ? static_cast<u64>(sign_extend(a, type) >> (b & (width - 1))) : a >> (b & (width - 1));
    case Op::popcount: return static_cast<u64>(std::popcount(a));
    case Op::count_leading_zeros: return width - static_cast<u64>(std::bit_width(a));
    case Op::count_trailing_zeros: return a == 0 ? width : static_cast<u64>(std::countr_zero(a));
    default: return reverse_bits(a, type);
  }
}

// Rounds `nearest + error` to odd, after which rounding to a narrower type is as good as rounding once.
f64 round_to_odd(f64 nearest, Extended error) {
  if (!std::isfinite(nearest) || error == 0 || (std::bit_cast<u64>(nearest) & 1U) != 0) return nearest;
  return std::nextafter(nearest, error > 0 ? kInfinity : -kInfinity);
}

u64 fused_multiply_add(f64 a, f64 b, f64 c, ScalarType type) {
  if (type == ScalarType::f64) return float_bits(std::fma(a, b, c), type);
  // The product of two narrower floats is exact, so contracting it changes nothing. The rest is Knuth's two-sum.
  const f64 product = a * b;
  const f64 sum = product + c;
  const f64 from_c = sum - product;
  return float_bits(round_to_odd(sum, (product - (sum - from_c)) + (c - from_c)), type);
}

// `std::lgamma` writes a global, which two queues would race on.
f64 log_gamma(f64 x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}
Extended log_gamma(Extended x) {
  int sign = 0;
  return ::lgammal_r(x, &sign);
}

template <class Wide>
Wide math_function(Op op, Wide x, Wide y) {
  switch (op) {
    case Op::rsqrt: return 1 / std::sqrt(x);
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
    case Op::lgamma: return log_gamma(x);
    case Op::tgamma: return std::tgamma(x);
    case Op::pow: return std::pow(x, y);
    case Op::atan2: return std::atan2(x, y);
    case Op::hypot: return std::hypot(x, y);
    default: return std::fmod(x, y);
  }
}

// The IR has no signalling NaNs, but the C library treats them apart: `pow(1, sNaN)` is not 1.
f64 quiet(f64 x) { return std::isnan(x) ? std::numeric_limits<f64>::quiet_NaN() : x; }

u64 float_arithmetic(Op op, ScalarType type, u64 a, u64 b, u64 c) {
  const f64 x = float_value(a, type);
  const f64 y = float_value(b, type);
  // An f64 has more than twice the digits of the narrower types, so for the basic operations rounding twice is
  // harmless.
  switch (op) {
    case Op::add: return float_bits(x + y, type);
    case Op::subtract: return float_bits(x - y, type);
    case Op::multiply: return float_bits(x * y, type);
    case Op::divide: return float_bits(x / y, type);
    case Op::sqrt: return float_bits(std::sqrt(x), type);
    case Op::fma: return fused_multiply_add(x, y, float_value(c, type), type);
    case Op::negate: return a ^ sign_bit(type);
    case Op::abs: return a & ~sign_bit(type);
    case Op::copysign: return (a & ~sign_bit(type)) | (b & sign_bit(type));
    case Op::min:
    case Op::max:
      if (std::isnan(x) || std::isnan(y)) return float_bits(std::numeric_limits<f64>::quiet_NaN(), type);
      return (x == y ? std::signbit(x) : x < y) == (op == Op::min) ? a : b;
    case Op::floor: return float_bits(std::floor(x), type);
    case Op::ceil: return float_bits(std::ceil(x), type);
    case Op::trunc: return float_bits(std::trunc(x), type);
    case Op::round: return float_bits(std::round(x), type);
    case Op::rint: return float_bits(std::nearbyint(x), type);
    default:
      if (type != ScalarType::f64) return float_bits(math_function<f64>(op, quiet(x), quiet(y)), type);
      return float_bits(static_cast<f64>(math_function<Extended>(op, quiet(x), quiet(y))), type);
  }
}

template <class T>
bool compare(Op op, T x, T y) {
  switch (op) {
    case Op::equal: return x == y;
    case Op::not_equal: return x != y;
    case Op::less: return x < y;
    default: return x <= y;
  }
}

u64 float_to_integer(f64 x, ScalarType type) {
  if (std::isnan(x)) return 0;
  const f64 limit = std::ldexp(1.0, static_cast<int>(size_bits(type)) - (is_signed(type) ? 1 : 0));
  if (x >= limit) return greatest(type);
  if (x <= (is_signed(type) ? -limit : 0.0)) return least(type);
  return is_signed(type) ? truncate(static_cast<u64>(static_cast<i64>(x)), type) : static_cast<u64>(x);
}

u64 integer_to_float(u64 a, ScalarType from, ScalarType to) {
  const Extended exact = is_signed(from) ? static_cast<Extended>(sign_extend(a, from)) : static_cast<Extended>(a);
  const auto nearest = static_cast<f64>(exact);
  return float_bits(to == ScalarType::f64 ? nearest : round_to_odd(nearest, exact - nearest), to);
}

u64 cast(u64 a, ScalarType from, ScalarType to) {
  if (is_float(from)) {
    const f64 x = float_value(a, from);
    if (to == ScalarType::boolean) return x != 0 ? 1 : 0;
    return is_float(to) ? float_bits(x, to) : float_to_integer(x, to);
  }
  if (to == ScalarType::boolean) return a != 0 ? 1 : 0;
  return is_float(to) ? integer_to_float(a, from, to) : truncate(extend(a, from), to);
}

}  // namespace

u64 evaluate(Operation operation, u64 a, u64 b, u64 c) {
  const auto [op, type, from] = operation;
  switch (op) {
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return type == ScalarType::boolean ? a ^ 1U : truncate(~a, type);
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::less_equal:
      if (is_float(from)) return compare(op, float_value(a, from), float_value(b, from)) ? 1 : 0;
      return compare(op, a ^ least(from), b ^ least(from)) ? 1 : 0;
    case Op::select: return a != 0 ? b : c;
    case Op::cast: return cast(a, from, type);
    case Op::bitcast: return a;
    default:
      return is_float(type) ? float_arithmetic(op, type, a, b, c) : truncate(integer_arithmetic(op, type, a, b), type);
  }
}

u64 identity_of(Op op, ScalarType type) {
  switch (op) {
    case Op::multiply: return is_float(type) ? float_bits(1, type) : 1;
    case Op::min: return is_float(type) ? float_bits(kInfinity, type) : greatest(type);
    case Op::max: return is_float(type) ? float_bits(-kInfinity, type) : least(type);
    case Op::bit_and: return evaluate({Op::bit_not, type}, 0);
    default: return 0;
  }
}

}  // namespace reprise::ir
