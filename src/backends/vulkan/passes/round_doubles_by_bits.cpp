#include "backends/vulkan/passes/round_doubles_by_bits.hpp"

#include <bit>

#include "ir/math/expression.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::vulkan {
namespace {

using ir::Op;
using ir::math::Expr;

Expr rounded(Op op, Expr value) {
  constexpr u64 kSign = u64{1} << 63U;
  constexpr u64 kExponentOfOne = 1023;
  constexpr u64 kFractionBits = 52;
  constexpr u64 kFirstWholeExponent = kExponentOfOne + kFractionBits;
  const Expr bits = value.bits();
  const Expr exponent = (bits & ~kSign) >> kFractionBits;
  const Expr is_under_one = exponent < kExponentOfOne;
  // The bit that is worth 1, and what adds 1 to the whole part's magnitude.
  const Expr unit = bits.like(1) << (kFirstWholeExponent - clamp(exponent, kExponentOfOne, kFirstWholeExponent));
  const Expr step = select(is_under_one, std::bit_cast<u64>(1.0), unit);
  const Expr rest = bits & select(is_under_one, ~kSign, unit - 1);
  const Expr whole = bits ^ rest;
  if (op == Op::trunc) return whole.bitcast(ScalarType::f64);

  const Expr half = select(is_under_one, std::bit_cast<u64>(0.5), unit >> 1);
  const Expr goes_outward = op == Op::rint ? (rest > half) | ((rest == half) & ((whole & unit) != 0))
                                           : (bits & kSign) == (op == Op::floor ? kSign : 0);
  return select(goes_outward & (rest != 0), whole + step, whole).bitcast(ScalarType::f64);
}

}  // namespace

void round_doubles_by_bits(ir::Kernel& kernel) {
  ir::replace_instructions(kernel, [](ir::Builder& builder, const ir::Instruction& it) {
    const bool rounds = it.op == Op::trunc || it.op == Op::floor || it.op == Op::ceil || it.op == Op::rint;
    return rounds && it.type == ScalarType::f64 ? rounded(it.op, {builder, it.operands[0]}).id() : ir::kNoValue;
  });
}

}  // namespace reprise::vulkan
