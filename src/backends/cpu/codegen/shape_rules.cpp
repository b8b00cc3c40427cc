#include "backends/cpu/codegen/shape_rules.hpp"

#include <algorithm>
#include <bit>

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

// With longer strides than this, few guesses would hold for a whole vector.
constexpr i64 kLongestGuessedStride = i64{1} << 16U;

class Rules {
 public:
  Rules(const ir::Instruction& instruction, const ir::Kernel& kernel, const Shapes& shapes, u32 width)
      : instruction_(instruction),
        shapes_(shapes),
        operand_type_(kernel.value_types[instruction.operands.back()]),
        width_(width) {}

  [[nodiscard]] Derived derive() {
    bool moves = false;
    for (const ir::ValueId operand : instruction_.operands) {
      kind_ = std::max(kind_, shapes_.of(operand).kind);
      moves = moves || shapes_.of(operand).stride != 0;
    }
    if (kind_ == Shape::Kind::varying) return {kVarying};
    if (!moves) return exactly(0);
    const bool compares = instruction_.op >= Op::equal && instruction_.op <= Op::less_equal;
    return compares || ir::is_integer(instruction_.type) ? of_moving_integers(compares) : Derived{kVarying};
  }

 private:
  [[nodiscard]] u64 stride(std::size_t operand) const {
    return static_cast<u64>(shapes_.of(instruction_.operands[operand]).stride);
  }
  [[nodiscard]] std::optional<u64> constant(std::size_t operand) const {
    return shapes_.constant(instruction_.operands[operand]);
  }
  [[nodiscard]] Derived exactly(u64 step) const { return {{kind_, ir::sign_extend(step, instruction_.type)}}; }
  /// `moving` is the stride of the operand that the guess is about.
  [[nodiscard]] static Derived guess(u64 step, u64 moving) {
    const auto signed_moving = static_cast<i64>(moving);
    if (signed_moving > kLongestGuessedStride || signed_moving < -kLongestGuessedStride) return {kVarying};
    return {{Shape::Kind::guessed, static_cast<i64>(step)}, true};
  }

  [[nodiscard]] Derived of_moving_integers(bool compares) const {
    const auto one_moves = [&](std::size_t a, std::size_t b) { return stride(a) == 0 || stride(b) == 0; };
    if (compares) return one_moves(0, 1) ? guess(0, stride(0) + stride(1)) : Derived{kVarying};
    const auto count = [&] { return *constant(1) % ir::size_bits(operand_type_); };
    switch (instruction_.op) {
      case Op::add: return exactly(stride(0) + stride(1));
      case Op::subtract: return exactly(stride(0) - stride(1));
      case Op::negate:
      case Op::bit_not: return exactly(0 - stride(0));
      case Op::multiply:
        if (constant(0)) return exactly(*constant(0) * stride(1));
        return constant(1) ? exactly(stride(0) * *constant(1)) : Derived{kVarying};
      case Op::shift_left: return constant(1) ? exactly(stride(0) << count()) : Derived{kVarying};
      case Op::bitcast:
      case Op::cast: {
        const bool widens = ir::size_bytes(instruction_.type) > ir::size_bytes(operand_type_);
        const bool may_wrap = !counts_invocations(*shapes_.definitions.at(instruction_.operands[0]));
        return widens && may_wrap ? guess(stride(0), stride(0)) : exactly(stride(0));
      }
      case Op::min:
      case Op::max: return one_moves(0, 1) ? guess(stride(0) + stride(1), stride(0) + stride(1)) : Derived{kVarying};
      case Op::select:
        if (stride(1) == stride(2)) return exactly(stride(1));
        return one_moves(1, 2) ? guess(stride(1) + stride(2), 0) : Derived{kVarying};
      case Op::divide: return of_division(constant(1), 0);
      case Op::remainder: return of_division(constant(1), stride(0));
      case Op::shift_right: return constant(1) ? of_division(u64{1} << count(), 0) : Derived{kVarying};
      case Op::bit_and:
        if (!constant(1)) return {kVarying};
        if (std::countr_zero(stride(0)) >= static_cast<int>(std::bit_width(*constant(1)))) return exactly(0);
        return std::has_single_bit(*constant(1) + 1) ? of_division(*constant(1) + 1, stride(0)) : Derived{kVarying};
      default: return {kVarying};
    }
  }

  /// Guesses that all lanes have one quotient.
  [[nodiscard]] Derived of_division(std::optional<u64> divisor, u64 step) const {
    const bool may_hold =
        stride(1) == 0 && static_cast<i64>(stride(0)) > 0 && (!divisor || *divisor / width_ >= stride(0));
    return may_hold ? guess(step, stride(0)) : Derived{kVarying};
  }

  const ir::Instruction& instruction_;
  const Shapes& shapes_;
  ScalarType operand_type_;
  u32 width_;
  Shape::Kind kind_ = Shape::Kind::linear;
};

}  // namespace

Derived derive_shape(const ir::Instruction& instruction, const ir::Kernel& kernel, const Shapes& shapes, u32 width) {
  return Rules(instruction, kernel, shapes, width).derive();
}

}  // namespace reprise::cpu::codegen
