#include "backends/vulkan/spirv/arithmetic.hpp"

#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <reprise/error.hpp>

namespace reprise::vulkan {
namespace {

using ir::Op;
using S = ScalarType;

class Arithmetic {
 public:
  Arithmetic(Values& values, Id library, const ir::Instruction& instruction)
      : values_(values),
        library_(library),
        instruction_(instruction),
        type_(instruction.type),
        from_(values.operand_type(instruction)) {
    for (const ir::ValueId operand : instruction.operands) operands_.push_back(values[operand]);
  }

  Id write() {
    switch (instruction_.op) {
      case Op::select: return plain(spv::OpSelect);
      case Op::bitcast: return values_.type(from_) == values_.type(type_) ? operands_[0] : plain(spv::OpBitcast);
      case Op::cast: return cast();
      default: return from_ == S::boolean ? on_bools() : ir::is_float(from_) ? on_floats() : on_integers();
    }
  }

 private:
  Id plain(spv::Op op) { return values_.compute(op, type_, operands_); }
  Id call(GLSLstd450 function) {
    Words operands{library_, function};
    operands.insert(operands.end(), operands_.begin(), operands_.end());
    return values_.compute(spv::OpExtInst, type_, operands);
  }
  /// Without this, a driver may reorder as well as fuse.
  Id exact(Id result) {
    if (values_.kernel().options.math != Math::fast) {
      values_.module().add(Module::kDecorations, spv::OpDecorate, {result, spv::DecorationNoContraction});
    }
    return result;
  }
  /// Float instructions may flush subnormals or lose the sign of zero, which these must not.
  Id on_sign(spv::Op op, bool takes_sign) {
    const S bits = ir::unsigned_of_size(ir::size_bytes(type_));
    const u64 sign = u64{1} << (ir::size_bits(type_) - 1);
    const Id mask = values_.constant(bits, takes_sign ? sign : ~sign);
    const Id result = values_.compute(op, bits, {values_.compute(spv::OpBitcast, bits, operands_), mask});
    return values_.compute(spv::OpBitcast, type_, {result});
  }
  [[noreturn]] void refuse() const {
    throw Error(ErrorCode::unsupported,
                fmt::format("kernel \"{}\" uses {} on {}, which has no form in SPIR-V", values_.kernel().name,
                            ir::name_of(instruction_.op), ir::name_of(from_)));
  }

  Id on_bools() {
    switch (instruction_.op) {
      case Op::bit_and: return plain(spv::OpLogicalAnd);
      case Op::bit_or: return plain(spv::OpLogicalOr);
      case Op::bit_not: return plain(spv::OpLogicalNot);
      case Op::equal: return plain(spv::OpLogicalEqual);
      case Op::bit_xor:
      case Op::not_equal: return plain(spv::OpLogicalNotEqual);
      case Op::less:
      case Op::less_equal:
        operands_[0] = values_.compute(spv::OpLogicalNot, type_, {operands_[0]});
        return plain(instruction_.op == Op::less ? spv::OpLogicalAnd : spv::OpLogicalOr);
      default: refuse();
    }
  }

  Id on_integers() {
    const bool is_signed = ir::is_signed(from_);
    switch (instruction_.op) {
      case Op::add: return plain(spv::OpIAdd);
      case Op::subtract: return plain(spv::OpISub);
      case Op::multiply: return plain(spv::OpIMul);
      case Op::negate: return plain(spv::OpSNegate);
      case Op::divide: return plain(is_signed ? spv::OpSDiv : spv::OpUDiv);
      case Op::remainder: return plain(spv::OpUMod);
      case Op::multiply_high: {
        const Id pair = values_.module().type(spv::OpTypeStruct, {values_.type(type_), values_.type(type_)});
        const Id product =
            values_.module().compute(is_signed ? spv::OpSMulExtended : spv::OpUMulExtended, pair, operands_);
        return values_.compute(spv::OpCompositeExtract, type_, {product, 1});
      }
      case Op::abs: return is_signed ? call(GLSLstd450SAbs) : operands_[0];
      case Op::min: return call(is_signed ? GLSLstd450SMin : GLSLstd450UMin);
      case Op::max: return call(is_signed ? GLSLstd450SMax : GLSLstd450UMax);
      case Op::bit_and: return plain(spv::OpBitwiseAnd);
      case Op::bit_or: return plain(spv::OpBitwiseOr);
      case Op::bit_xor: return plain(spv::OpBitwiseXor);
      case Op::bit_not: return plain(spv::OpNot);
      case Op::shift_left: return plain(spv::OpShiftLeftLogical);
      case Op::shift_right: return plain(is_signed ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical);
      case Op::popcount: return plain(spv::OpBitCount);
      case Op::reverse_bits: return plain(spv::OpBitReverse);
      // Both searches give -1 for zero.
      case Op::count_leading_zeros:
        return values_.compute(spv::OpISub, type_, {values_.word(31), call(GLSLstd450FindUMsb)});
      case Op::count_trailing_zeros:
        operands_ = {call(GLSLstd450FindILsb), values_.word(32)};
        return call(GLSLstd450UMin);
      case Op::equal: return plain(spv::OpIEqual);
      case Op::not_equal: return plain(spv::OpINotEqual);
      case Op::less: return plain(is_signed ? spv::OpSLessThan : spv::OpULessThan);
      case Op::less_equal: return plain(is_signed ? spv::OpSLessThanEqual : spv::OpULessThanEqual);
      default: refuse();
    }
  }

  Id on_floats() {
    switch (instruction_.op) {
      case Op::add: return exact(plain(spv::OpFAdd));
      case Op::subtract: return exact(plain(spv::OpFSub));
      case Op::multiply: return exact(plain(spv::OpFMul));
      case Op::divide: return exact(plain(spv::OpFDiv));
      case Op::negate: return on_sign(spv::OpBitwiseXor, true);
      case Op::abs: return on_sign(spv::OpBitwiseAnd, false);
      case Op::equal: return exact(plain(spv::OpFOrdEqual));
      case Op::not_equal: return exact(plain(spv::OpFUnordNotEqual));
      case Op::less: return exact(plain(spv::OpFOrdLessThan));
      case Op::less_equal: return exact(plain(spv::OpFOrdLessThanEqual));
      case Op::floor: return call(GLSLstd450Floor);
      case Op::ceil: return call(GLSLstd450Ceil);
      case Op::trunc: return call(GLSLstd450Trunc);
      case Op::rint: return call(GLSLstd450RoundEven);
      case Op::fma: return exact(call(GLSLstd450Fma));
      case Op::sqrt: return exact(call(GLSLstd450Sqrt));
      case Op::rsqrt: return exact(call(GLSLstd450InverseSqrt));
      case Op::exp: return call(GLSLstd450Exp);
      case Op::exp2: return call(GLSLstd450Exp2);
      case Op::log: return call(GLSLstd450Log);
      case Op::log2: return call(GLSLstd450Log2);
      case Op::sin: return call(GLSLstd450Sin);
      case Op::cos: return call(GLSLstd450Cos);
      default: refuse();
    }
  }

  Id cast() {
    if (from_ == type_) return operands_[0];
    if (from_ == S::boolean) {
      const Id one = values_.constant(type_, ir::is_float(type_) ? ir::float_bits(1, type_) : 1);
      return values_.compute(spv::OpSelect, type_, {operands_[0], one, values_.constant(type_, 0)});
    }
    if (type_ == S::boolean) {
      operands_.push_back(values_.constant(from_, 0));
      return ir::is_float(from_) ? exact(plain(spv::OpFUnordNotEqual)) : plain(spv::OpINotEqual);
    }
    if (ir::is_float(from_) && ir::is_float(type_)) return between_floats();

    const bool is_signed = ir::is_signed(from_);
    if (is_signed && ir::size_bits(from_) < 32) {
      const Id spare = values_.word(32 - ir::size_bits(from_));
      const Id at_top = values_.compute(spv::OpShiftLeftLogical, from_, {operands_[0], spare});
      operands_[0] = values_.compute(spv::OpShiftRightArithmetic, from_, {at_top, spare});
    }
    if (ir::is_float(type_)) return plain(is_signed ? spv::OpConvertSToF : spv::OpConvertUToF);
    Id result = operands_[0];
    if (ir::is_float(from_)) {
      result = plain(ir::is_signed(type_) ? spv::OpConvertFToS : spv::OpConvertFToU);
    } else if (values_.type(from_) != values_.type(type_)) {
      result = plain(is_signed ? spv::OpSConvert : spv::OpUConvert);
    }
    if (ir::size_bits(type_) >= 32) return result;
    return values_.compute(spv::OpBitwiseAnd, type_, {result, values_.constant(type_, ~u64{0})});
  }

  Id between_floats() {
    if (from_ != S::f16 && type_ != S::f16) return exact(plain(spv::OpFConvert));
    Module& module = values_.module();
    module.require(spv::CapabilityFloat16);
    const Id half = module.type(spv::OpTypeFloat, {16});
    const Id pair = module.type(spv::OpTypeVector, {half, 2});
    if (from_ == S::f16) {
      operands_ = {module.compute(spv::OpCompositeExtract, half, {module.compute(spv::OpBitcast, pair, operands_), 0})};
      return exact(plain(spv::OpFConvert));
    }
    const Id rounded = exact(module.compute(spv::OpFConvert, half, operands_));
    operands_ = {
        module.compute(spv::OpCompositeConstruct, pair, {rounded, module.constant(spv::OpConstantNull, half)})};
    return plain(spv::OpBitcast);
  }

  Values& values_;
  Id library_;
  const ir::Instruction& instruction_;
  S type_;
  S from_;
  Words operands_;
};

}  // namespace

Id write_arithmetic(Values& values, Id library, const ir::Instruction& instruction) {
  return Arithmetic(values, library, instruction).write();
}

}  // namespace reprise::vulkan
