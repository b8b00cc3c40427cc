#include "backends/cpu/codegen/llvm/arithmetic.hpp"

#include <reprise/error.hpp>

#include <cmath>

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

constexpr Type kF64 = real_type(64);

[[noreturn]] void refuse(Op op) {
  throw Error(ErrorCode::compile_failed, "the CPU back end has no code for `" + std::string(ir::name_of(op)) + "`");
}

Value real_constant(Writer& w, Type type, f64 value) {
  return w.constant(type.times(0), ir::float_bits(value, type.bits == 32 ? ScalarType::f32 : ScalarType::f64));
}

/// No CPU divides vectors of integers, but a double holds the quotient of two words closely enough to truncate.
Value divide_through_doubles(Writer& w, const Value& a, const Value& b, bool is_signed) {
  const char* const to_real = is_signed ? "sitofp" : "uitofp";
  const Value dividend = w.convert(to_real, a, kF64);
  const Value divisor = w.convert(to_real, b, kF64);
  Value quotient;
  if (b.is_vector()) {
    quotient = w.binary("fdiv", dividend, divisor);
  } else {
    // The half keeps an exact quotient from landing just under its integer.
    Value half = real_constant(w, kF64, 0.5);
    if (is_signed) half = w.intrinsic("copysign", {half, dividend});
    const Value nudged = w.binary("fadd", dividend, half);
    quotient = w.binary("fmul", nudged, w.binary("fdiv", real_constant(w, kF64, 1), divisor));
  }
  return w.resize(w.convert(is_signed || a.type.bits < 32 ? "fptosi" : "fptoui", quotient, kI32), a.type.bits);
}

Value divide(Writer& w, Op op, ScalarType type, const Value& a, const Value& b) {
  const bool is_signed = ir::is_signed(type);
  const char* const quotient_op = is_signed ? "sdiv" : "udiv";
  const char* const native = op == Op::divide ? quotient_op : is_signed ? "srem" : "urem";
  if (b.bits && *b.bits != 0 && !(is_signed && ir::sign_extend(*b.bits, type) == -1)) return w.binary(native, a, b);

  const Value is_zero = w.compare("eq", b, 0);
  const Value negates = is_signed ? w.compare("eq", b, ~u64{0}) : w.constant(kBool, 0);
  // Dividing by one instead also gives the remainder of zero that both cases should.
  const Value divisor = w.select(w.binary("or", is_zero, negates), w.constant(b.type, 1), b);
  Value quotient;
  if ((a.is_vector() || b.is_vector()) && a.type.bits <= 32) {
    quotient = divide_through_doubles(w, a, divisor, is_signed);
    if (op == Op::remainder) return w.binary("sub", a, w.binary("mul", quotient, divisor));
  } else {
    quotient = w.binary(native, a, divisor);
    if (op == Op::remainder) return quotient;
  }
  const Value zero = w.constant(a.type, 0);
  if (is_signed) quotient = w.select(negates, w.binary("sub", zero, a), quotient);
  return w.select(is_zero, zero, quotient);
}

Value integer_arithmetic(Writer& w, Op op, ScalarType type, const Value& a, const Value& b) {
  const bool is_signed = ir::is_signed(type);
  const u32 bits = a.type.bits;
  const auto total = [&](const char* name) {
    return w.call(std::string("llvm.") + name + "." + a.type.suffix(), a.type, {a, w.constant(kBool, 0)});
  };
  const auto count = [&] { return b.bits ? w.constant(b.type, *b.bits % bits) : w.binary("and", b, bits - 1); };
  switch (op) {
    case Op::add: return w.binary("add", a, b);
    case Op::subtract: return w.binary("sub", a, b);
    case Op::multiply: return w.binary("mul", a, b);
    case Op::negate: return w.binary("sub", w.constant(a.type, 0), a);
    case Op::divide:
    case Op::remainder: return divide(w, op, type, a, b);
    case Op::multiply_high: {
      const Value wide = w.resize(a, 2 * bits, is_signed);
      return w.resize(w.binary("lshr", w.binary("mul", wide, w.resize(b, 2 * bits, is_signed)), bits), bits);
    }
    case Op::abs: return is_signed ? total("abs") : a;
    case Op::min: return w.intrinsic(is_signed ? "smin" : "umin", {a, b});
    case Op::max: return w.intrinsic(is_signed ? "smax" : "umax", {a, b});
    case Op::bit_and: return w.binary("and", a, b);
    case Op::bit_or: return w.binary("or", a, b);
    case Op::bit_xor: return w.binary("xor", a, b);
    case Op::bit_not: return w.invert(a);
    case Op::shift_left: return w.binary("shl", a, count());
    case Op::shift_right: return w.binary(is_signed ? "ashr" : "lshr", a, count());
    case Op::popcount: return w.intrinsic("ctpop", {a});
    case Op::count_leading_zeros: return total("ctlz");
    case Op::count_trailing_zeros: return total("cttz");
    case Op::reverse_bits: return w.intrinsic("bitreverse", {a});
    default: refuse(op);
  }
}

/// LLVM 15 cannot compile `llvm.minimum` for x86. Each of these selects is one instruction there.
Value extreme(Writer& w, Op op, ScalarType type, const Value& a, const Value& b) {
  if (a.bits && !b.bits) return extreme(w, op, type, b, a);
  const char* const wins = op == Op::min ? "olt" : "ogt";
  const auto or_else = [&](const Value& first, const Value& second) {
    return w.select(w.compare(wins, first, second), first, second);
  };
  if (b.bits && std::fabs(ir::float_value(*b.bits, type)) > 0) return or_else(b, a);
  if (b.bits == 0U) return op == Op::min ? or_else(b, a) : w.select(w.compare("ole", a, b), b, a);

  // The two differ only for zeros, or where one is NaN, and any union with a NaN's bits is NaN.
  const Type word = a.type.as_integer();
  const Value first = w.convert("bitcast", or_else(a, b), word);
  const Value second = w.convert("bitcast", or_else(b, a), word);
  Value bits = w.binary("or", first, second);
  if (op == Op::max) {
    const Value sign = w.binary("and", w.binary("xor", first, second), u64{1} << (word.bits - 1));
    bits = w.binary("xor", bits, sign);
  }
  return w.convert("bitcast", bits, a.type);
}

Value float_arithmetic(Writer& w, Op op, ScalarType type, const std::vector<Value>& operands) {
  const Value& a = operands.front();
  const Value& b = operands.back();
  switch (op) {
    case Op::add: return w.binary("fadd", a, b);
    case Op::subtract: return w.binary("fsub", a, b);
    case Op::multiply: return w.binary("fmul", a, b);
    case Op::divide: return w.binary("fdiv", a, b);
    case Op::negate: return w.emit(a.type, "fneg " + a.typed());
    case Op::abs: return w.intrinsic("fabs", operands);
    case Op::min:
    case Op::max: return extreme(w, op, type, a, b);
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint:
    case Op::fma:
    case Op::sqrt: return w.intrinsic(ir::name_of(op), operands);
    case Op::rsqrt: return w.binary("fdiv", real_constant(w, a.type, 1), w.intrinsic("sqrt", operands));
    default: refuse(op);
  }
}

Value comparison(Writer& w, Op op, ScalarType type, const Value& a, const Value& b) {
  const bool is_float = ir::is_float(type);
  if (op == Op::equal) return w.compare(is_float ? "oeq" : "eq", a, b);
  if (op == Op::not_equal) return w.compare(is_float ? "une" : "ne", a, b);
  return w.compare(std::string(is_float              ? "o"
                               : ir::is_signed(type) ? "s"
                                                     : "u") +
                       (op == Op::less ? "lt" : "le"),
                   a, b);
}

Value cast(Writer& w, ScalarType to, ScalarType from, const Value& value) {
  constexpr Type kHalf = real_type(16);
  const Type type = type_of(to);
  if (to == from) return value;
  if (to == ScalarType::boolean) return w.compare(ir::is_float(from) ? "une" : "ne", value, 0);
  if (from == ScalarType::f16) return w.convert("fpext", w.convert("bitcast", value, kHalf), type);
  if (to == ScalarType::f16) return w.convert("bitcast", w.convert("fptrunc", value, kHalf), type);
  if (!ir::is_float(from)) {
    if (!ir::is_float(to)) return w.resize(value, type.bits, ir::is_signed(from));
    return w.convert(ir::is_signed(from) ? "sitofp" : "uitofp", value, type);
  }
  if (ir::is_float(to)) return w.convert(type.bits > value.type.bits ? "fpext" : "fptrunc", value, type);
  // The expansion of a cast has brought the value into range, but those of math functions may give it a NaN.
  return w.emit(type.times(value.type.lanes),
                "freeze " + w.convert(ir::is_signed(to) ? "fptosi" : "fptoui", value, type).typed());
}

}  // namespace

Value write_arithmetic(Writer& writer, const ir::Operation& operation, const std::vector<Value>& operands) {
  const auto [op, type, operand_type] = operation;
  if (op == Op::select) return writer.blend(operands[0], operands[1], operands[2]);
  if (op == Op::cast) return cast(writer, type, operand_type, operands[0]);
  if (op == Op::bitcast) return writer.convert("bitcast", operands[0], type_of(type));
  if (op >= Op::equal && op <= Op::less_equal) return comparison(writer, op, operand_type, operands[0], operands[1]);
  if (ir::is_float(type)) return float_arithmetic(writer, op, type, operands);
  return integer_arithmetic(writer, op, type, operands.front(), operands.back());
}

}  // namespace reprise::cpu::codegen
