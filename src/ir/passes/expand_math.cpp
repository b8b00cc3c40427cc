#include "ir/passes/expand_math.hpp"

#include "ir/math/functions.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::ir {
namespace {

using math::Expr;
using S = ScalarType;
using Unary = Expr (*)(Expr);
using Binary = Expr (*)(Expr, Expr);

Unary unary_expansion(Op op) {
  switch (op) {
    case Op::round: return math::round;
    case Op::sqrt: return math::sqrt;
    case Op::rsqrt: return math::rsqrt;
    case Op::cbrt: return math::cbrt;
    case Op::exp: return math::exp;
    case Op::exp2: return math::exp2;
    case Op::expm1: return math::expm1;
    case Op::log: return math::log;
    case Op::log2: return math::log2;
    case Op::log10: return math::log10;
    case Op::log1p: return math::log1p;
    case Op::sin: return math::sin;
    case Op::cos: return math::cos;
    case Op::tan: return math::tan;
    case Op::asin: return math::asin;
    case Op::acos: return math::acos;
    case Op::atan: return math::atan;
    case Op::sinh: return math::sinh;
    case Op::cosh: return math::cosh;
    case Op::tanh: return math::tanh;
    case Op::asinh: return math::asinh;
    case Op::acosh: return math::acosh;
    case Op::atanh: return math::atanh;
    case Op::erf: return math::erf;
    case Op::erfc: return math::erfc;
    case Op::lgamma: return math::lgamma;
    case Op::tgamma: return math::tgamma;
    default: return nullptr;
  }
}

Binary binary_expansion(Op op) {
  switch (op) {
    case Op::divide: return math::divide;
    case Op::min: return math::min;
    case Op::max: return math::max;
    case Op::copysign: return math::copysign;
    case Op::pow: return math::pow;
    case Op::atan2: return math::atan2;
    case Op::hypot: return math::hypot;
    case Op::fmod: return math::fmod;
    default: return nullptr;
  }
}

bool is_kept(const Instruction& instruction, const NativeMath& native, bool is_fast) {
  const bool is_fast_f32 = is_fast && instruction.type == S::f32;
  switch (instruction.op) {
    case Op::fma: return native.fused_fma || is_fast;
    case Op::min:
    case Op::max: return native.min_and_max;
    case Op::divide:
    case Op::sqrt:
    case Op::rsqrt: return native.divide_and_roots || is_fast_f32;
    case Op::exp:
    case Op::exp2:
    case Op::log:
    case Op::log2:
    case Op::sin:
    case Op::cos: return is_fast_f32;
    default: return false;
  }
}

bool survives_reordering(Op op) { return op == Op::min || op == Op::max || op == Op::copysign || op == Op::round; }

Expr exp2_with_subnormals(Expr x) {
  const Expr is_tiny = x < -126;
  const Expr power = apply(Op::exp2, select(is_tiny, x * 0.5, x));
  return select(is_tiny, power * power, power);
}

ValueId expand_cast(Expr x, S to, const NativeMath& native) {
  const auto is_emulated_half = [&](S type) {
    return (type == S::f16 && !native.f16_casts) || (type == S::bf16 && !native.bf16_casts);
  };
  if (is_emulated_half(x.type())) return math::half_to_f32(x).id();
  if (is_emulated_half(to)) return math::f32_to_half(x, to).id();
  if (is_float(x.type()) && is_integer(to) && !native.saturating_casts) return math::saturating_cast(x, to).id();
  return kNoValue;
}

}  // namespace

void expand_math(Kernel& kernel, const NativeMath& native) {
  const bool is_fast = kernel.options.math == Math::fast;
  replace_instructions(kernel, [&](Builder& builder, const Instruction& instruction) {
    const auto operand = [&](std::size_t index) {
      return Expr(builder, instruction.operands[index], native.fused_fma);
    };
    if (instruction.op == Op::cast) return expand_cast(operand(0), instruction.type, native);
    if (!is_float(instruction.type) || is_kept(instruction, native, is_fast)) return kNoValue;
    if (instruction.op == Op::fma) return math::fma(operand(0), operand(1), operand(2)).id();
    if (instruction.op == Op::exp2 && instruction.type == S::f32 && native.f32_exp2) {
      return exp2_with_subnormals(operand(0)).id();
    }

    const Unary unary = unary_expansion(instruction.op);
    const Binary binary = binary_expansion(instruction.op);
    if (unary == nullptr && binary == nullptr) return kNoValue;
    if (is_fast && !survives_reordering(instruction.op)) kernel.options.math = Math::standard;
    return (unary != nullptr ? unary(operand(0)) : binary(operand(0), operand(1))).id();
  });
}

}  // namespace reprise::ir
