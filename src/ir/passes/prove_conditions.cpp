#include "ir/passes/prove_conditions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "ir/builder.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/value_range.hpp"

namespace reprise::ir {
namespace {

// How far a condition is taken apart. Shared subexpressions would make an unlimited search exponential.
constexpr u32 kMostDepth = 6;

/// Changes instructions only in place, so `definitions_` stays good.
class Prover {
 public:
  /// `truths` are the constants false and true.
  Prover(Kernel& kernel, std::array<ValueId, 2> truths)
      : kernel_(kernel), truths_(truths), definitions_(definitions_of(kernel)), ranges_(definitions_.size()) {}

  void prove(Block& block) {
    for (Instruction& instruction : block) {
      if (instruction.type == ScalarType::boolean && is_arithmetic(instruction.op)) decide(instruction);
      if (instruction.op == Op::bit_and && is_integer(instruction.type)) drop_masked_terms(instruction);
      if (instruction.op == Op::if_) decide_use(instruction.operands[0]);
      if (instruction.guard != kNoValue) decide_use(instruction.guard);
      if (instruction.result != kNoValue) {
        std::fill_n(&ranges_[instruction.result], instruction.lanes, range_of(instruction, kernel_, ranges_));
      }
      for (Block& inner : instruction.blocks) {
        supposing([&] {
          if (instruction.op == Op::if_) assume(instruction.operands[0], &inner == instruction.blocks.data());
          if (instruction.op == Op::for_ && is_natural(instruction.operands[2])) {
            assume_order(instruction.result, instruction.operands[1], true);
          }
          prove(inner);
        });
      }
      if (instruction.op != Op::if_) continue;
      for (const bool arm : {true, false}) {
        const Block& taken = instruction.blocks[arm ? 0 : 1];
        if (!taken.empty() && is_jump(taken.back().op)) assume(instruction.operands[0], !arm);
      }
    }
  }

 private:
  using Truth = std::optional<bool>;

  /// Forgets afterwards what `body` assumed.
  template <class Body>
  void supposing(const Body& body) {
    const std::size_t narrowed = undo_.size();
    const std::size_t facts = less_.size();
    body();
    for (; undo_.size() > narrowed; undo_.pop_back()) ranges_[undo_.back().first] = undo_.back().second;
    less_.resize(facts);
  }

  [[nodiscard]] bool is_natural(ValueId value) const {
    return is_never_negative(ranges_[value], kernel_.value_types[value]);
  }
  [[nodiscard]] bool compares_integers(const Instruction& instruction) const {
    return instruction.op >= Op::equal && instruction.op <= Op::less_equal &&
           is_integer(kernel_.value_types[instruction.operands[0]]);
  }
  /// The operand, if `value` converts an integer that is not negative. That can only keep or lessen it.
  [[nodiscard]] ValueId converted(ValueId value) const {
    const Instruction& cast = *definitions_[value];
    if (cast.op != Op::cast || !is_integer(kernel_.value_types[cast.operands[0]])) return kNoValue;
    return is_natural(cast.operands[0]) ? cast.operands[0] : kNoValue;
  }
  /// Looks through the conversions that keep the number.
  [[nodiscard]] ValueId root(ValueId value) const {
    for (u32 depth = 0; depth < kMostDepth; ++depth) {
      const ValueId from = converted(value);
      if (from == kNoValue || ranges_[from].high > greatest_positive(kernel_.value_types[value])) break;
      value = from;
    }
    return value;
  }

  void narrow(ValueId value, u64 low, u64 high) {
    ValueRange& range = ranges_[value];
    // An empty range means that this code never runs, and then nothing needs to be known.
    if (std::max(range.low, low) > std::min(range.high, high)) return;
    undo_.emplace_back(value, range);
    range.low = std::max(range.low, low);
    range.high = std::min(range.high, high);
  }

  void assume(ValueId condition, bool holds, u32 depth = 0) {
    narrow(condition, holds ? 1 : 0, holds ? 1 : 0);
    const Instruction& definition = *definitions_[condition];
    const std::vector<ValueId>& operands = definition.operands;
    if (depth == kMostDepth) return;
    if (definition.op == Op::bit_not) {
      assume(operands[0], !holds, depth + 1);
    } else if (definition.op == (holds ? Op::bit_and : Op::bit_or)) {
      for (const ValueId operand : operands) assume(operand, holds, depth + 1);
    } else if (compares_integers(definition)) {
      if (definition.op == Op::less || definition.op == Op::less_equal) {
        assume_order(operands[holds ? 0 : 1], operands[holds ? 1 : 0], (definition.op == Op::less) == holds);
      } else if ((definition.op == Op::equal) == holds) {
        narrow(operands[0], ranges_[operands[1]].low, ranges_[operands[1]].high);
      }
    }
  }

  void assume_order(ValueId lesser, ValueId greater, bool is_strict) {
    if (!is_natural(lesser)) return;
    const u64 gap = is_strict ? 1 : 0;
    narrow(greater, ranges_[lesser].low + gap, greatest_positive(kernel_.value_types[greater]));
    narrow(lesser, 0, ranges_[greater].high - gap);
    if (is_strict) record_less(root(lesser), greater, 0);
  }

  void record_less(ValueId lesser, ValueId greater, u32 depth) {
    less_.emplace_back(lesser, greater);
    narrow(greater, ranges_[lesser].low + 1, ~u64{0});
    const Instruction& definition = *definitions_[greater];
    if (depth == kMostDepth) return;
    if (converted(greater) != kNoValue) record_less(lesser, converted(greater), depth + 1);
    if (definition.op == Op::min && is_unsigned(definition.type)) {
      for (const ValueId operand : definition.operands) record_less(lesser, operand, depth + 1);
    }
  }

  [[nodiscard]] bool is_less(ValueId a, ValueId b) const {
    return std::min(ranges_[a].high, ranges_[root(a)].high) < ranges_[b].low ||
           std::ranges::count(less_, std::pair(root(a), root(b))) != 0;
  }

  [[nodiscard]] Truth compare(Op op, ValueId a, ValueId b) const {
    if (!is_natural(a) || !is_natural(b)) return std::nullopt;
    if (is_less(a, b)) return op != Op::equal;
    if (is_less(b, a)) return op == Op::not_equal;
    if (op == Op::less && ranges_[b].high <= ranges_[a].low) return false;
    if (op == Op::less_equal && ranges_[a].high <= ranges_[b].low) return true;
    return std::nullopt;
  }

  [[nodiscard]] Truth truth_of(ValueId condition, u32 depth = 0) const {
    if (ranges_[condition].low == ranges_[condition].high) return ranges_[condition].low != 0;
    const Instruction& definition = *definitions_[condition];
    if (compares_integers(definition)) return compare(definition.op, definition.operands[0], definition.operands[1]);
    if (definition.op != Op::bit_not || depth == kMostDepth) return std::nullopt;
    const Truth inverse = truth_of(definition.operands[0], depth + 1);
    return inverse ? Truth(!*inverse) : std::nullopt;
  }

  static void make_constant(Instruction& instruction, u64 bits) {
    instruction = {.op = Op::constant, .type = instruction.type, .result = instruction.result, .immediate = bits};
  }

  void decide(Instruction& instruction) {
    Truth truth = truth_of(instruction.result);
    if (instruction.op == Op::bit_and) {
      // This is how a check meets the access's own guard.
      supposing([&] {
        assume(instruction.operands[0], true);
        truth = truth_of(instruction.operands[1]);
      });
      if (truth == true) {
        instruction.operands[1] = instruction.operands[0];
        return;
      }
    }
    if (truth) make_constant(instruction, *truth ? 1 : 0);
  }

  /// More may be known where a condition is used than where it was computed.
  void decide_use(ValueId& condition) const {
    if (const Truth truth = truth_of(condition)) condition = truths_[*truth ? 1 : 0];
  }

  /// An alignment check masks `start + offset`, and is often left with the start alone.
  void drop_masked_terms(Instruction& masking) {
    const auto is_masked_out = [&](ValueId term) {
      return ranges_[term].trailing_zeros >= static_cast<u32>(std::bit_width(ranges_[masking.operands[1]].high));
    };
    if (is_masked_out(masking.operands[0])) return make_constant(masking, 0);
    const Instruction& sum = *definitions_[masking.operands[0]];
    if (sum.op == Op::add && is_masked_out(sum.operands[1])) masking.operands[0] = sum.operands[0];
  }

  Kernel& kernel_;
  std::array<ValueId, 2> truths_;
  std::vector<const Instruction*> definitions_;
  std::vector<ValueRange> ranges_;
  std::vector<std::pair<ValueId, ValueRange>> undo_;
  /// Pairs of numbers that are not negative, of any integer types, of which the first is less.
  std::vector<std::pair<ValueId, ValueId>> less_;
};

}  // namespace

void prove_conditions(Kernel& kernel) {
  Block body = std::exchange(kernel.body, {});
  Builder builder(kernel, kernel.body);
  const std::array truths{builder.constant(ScalarType::boolean, 0), builder.constant(ScalarType::boolean, 1)};
  for (Instruction& instruction : body) builder.append(std::move(instruction));
  Prover(kernel, truths).prove(kernel.body);
}

}  // namespace reprise::ir
