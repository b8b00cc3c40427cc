#include "ir/passes/fold_constants.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include "ir/evaluate.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/replace_instructions.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

class Folder {
 public:
  explicit Folder(const FaultNotes& notes) : notes_(notes) {}

  /// The value that stands for the result of `instruction`, or `kNoValue`.
  ValueId fold(Builder& builder, const Instruction& instruction) {
    const auto constant = [&](u64 bits) {
      const ValueId value = builder.constant(instruction.type, bits);
      constants_[value] = bits;
      return value;
    };
    const std::vector<ValueId>& operands = instruction.operands;
    if (instruction.op == Op::constant) constants_[instruction.result] = instruction.immediate;
    if (instruction.op == Op::memory_size) {
      const Memory& memory = builder.kernel().memories[instruction.target];
      if (memory.space != Space::buffer) return constant(memory.count);
    }
    if (!is_arithmetic(instruction.op)) return kNoValue;
    if (instruction.op == Op::select && known(operands[0])) return operands[known(operands[0]) != 0U ? 1 : 2];

    const ScalarType operand_type = builder.type_of(operands[0]);
    if (is_float(instruction.type) || is_float(operand_type)) return kNoValue;
    if (!std::ranges::all_of(operands, [&](ValueId operand) { return known(operand).has_value(); })) {
      return operands.size() == 2 ? by_identity(instruction) : kNoValue;
    }
    std::array<u64, 3> bits{};
    std::ranges::transform(operands, bits.begin(), [&](ValueId operand) { return *known(operand); });
    return constant(evaluate({instruction.op, instruction.type, operand_type}, bits[0], bits[1], bits[2]));
  }

  void settle(Builder& builder, Instruction instruction) const {
    if (instruction.op == Op::if_ && known(instruction.operands[0])) {
      const bool is_taken = known(instruction.operands[0]) != 0U;
      // A note keeps its shape, by which other passes know it.
      if (is_taken && notes_.is_note(instruction)) return builder.append(std::move(instruction));
      for (Instruction& inner : instruction.blocks[is_taken ? 0 : 1]) builder.append(std::move(inner));
    } else if (known(instruction.guard) == 0U) {
      for (u32 lane = 0; instruction.result != kNoValue && lane < instruction.lanes; ++lane) {
        builder.statement({.op = Op::constant, .type = instruction.type, .result = instruction.result + lane});
      }
    } else {
      if (known(instruction.guard)) instruction.guard = kNoValue;
      builder.append(std::move(instruction));
    }
  }

 private:
  [[nodiscard]] std::optional<u64> known(ValueId value) const {
    const auto found = constants_.find(value);
    return found == constants_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] ValueId by_identity(const Instruction& instruction) const {
    const Op op = instruction.op;
    const ValueId left = instruction.operands[0];
    const ValueId right = instruction.operands[1];
    if (op == Op::subtract || op == Op::shift_left || op == Op::shift_right)
      return known(right) == 0U ? left : kNoValue;
    if (op != Op::add && op != Op::multiply && op != Op::bit_and && op != Op::bit_or) return kNoValue;
    if (left == right && (op == Op::bit_and || op == Op::bit_or)) return left;

    const auto [fixed, other] = known(left) ? std::pair(left, right) : std::pair(right, left);
    if (known(fixed) == identity_of(op, instruction.type)) return other;
    const u64 absorbing = op == Op::bit_or ? identity_of(Op::bit_and, instruction.type) : 0;
    return op != Op::add && known(fixed) == absorbing ? fixed : kNoValue;
  }

  const FaultNotes& notes_;
  std::unordered_map<ValueId, u64> constants_;
};

/// Settling a branch can leave a jump in the middle of a block.
void drop_unreachable(Block& block) {
  const auto jump = std::ranges::find_if(block, [](const Instruction& instruction) { return is_jump(instruction.op); });
  if (jump != block.end()) block.erase(jump + 1, block.end());
  for (Instruction& instruction : block) std::ranges::for_each(instruction.blocks, drop_unreachable);
}

}  // namespace

void fold_constants(Kernel& kernel, const FaultNotes& notes) {
  Folder folder(notes);
  replace_instructions(
      kernel, [&](Builder& builder, const Instruction& instruction) { return folder.fold(builder, instruction); });
  rewrite(kernel, [&](Builder& builder, Instruction instruction) { folder.settle(builder, std::move(instruction)); });
  drop_unreachable(kernel.body);
}

}  // namespace reprise::ir
