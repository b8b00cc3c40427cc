#include "ir/passes/hoist_bounds_checks.hpp"

#include <set>
#include <unordered_map>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

// A longer body is not worth compiling twice.
constexpr std::size_t kMostInstructions = 1024;

using Renaming = std::unordered_map<ValueId, ValueId>;

/// Emits a copy of `original` that defines new values. Uses of what `renaming` already holds keep that meaning.
void emit_copy(Builder& builder, const Instruction& original, Renaming& renaming) {
  const auto renamed = [&](ValueId value) { return renaming.contains(value) ? renaming[value] : value; };
  Instruction copy = original;
  for (ValueId& operand : copy.operands) operand = renamed(operand);
  copy.guard = renamed(copy.guard);
  if (copy.result != kNoValue) {
    std::vector<ScalarType>& types = builder.kernel().value_types;
    copy.result = static_cast<ValueId>(types.size());
    types.insert(types.end(), copy.lanes, copy.type);
    for (u32 lane = 0; lane < copy.lanes; ++lane) renaming.try_emplace(original.result + lane, copy.result + lane);
  }
  for (Block& block : copy.blocks) {
    block = builder.nested([&] {
      for (const Instruction& inner : block) emit_copy(builder, inner, renaming);
    });
  }
  builder.append(std::move(copy));
}

/// Emits, before a loop, values that hold for all its turns. Each call gives `kNoValue` where it cannot.
class LoopSummary {
 public:
  LoopSummary(Builder& builder, const Instruction& loop) : builder_(builder), loop_(loop) {
    walk(loop.blocks[0], [&](const Instruction& instruction) {
      if (instruction.op == Op::variable_store) stored_.insert(instruction.target);
      for (u32 lane = 0; instruction.result != kNoValue && lane < instruction.lanes; ++lane) {
        inside_[instruction.result + lane] = &instruction;
      }
    });
    inside_[loop.result] = &loop;
  }

  /// The condition that failed, where a note's is `!check` or `guard & !check`. A negation from outside the loop is
  /// left alone.
  [[nodiscard]] ValueId check_of(const Instruction& note) const {
    const Instruction* failed = inside(note.operands[0]);
    if (failed != nullptr && failed->op == Op::bit_and) failed = inside(failed->operands[1]);
    return failed != nullptr && failed->op == Op::bit_not ? failed->operands[0] : kNoValue;
  }

  /// A bool that is true only if `check` is true on every turn.
  ValueId always(ValueId check) {
    if (check == kNoValue) return kNoValue;
    if (const ValueId fixed = invariant(check); fixed != kNoValue) return fixed;
    const Instruction& comparison = *inside(check);
    if (comparison.op != Op::less || !is_unsigned(builder_.type_of(comparison.operands[0]))) return kNoValue;
    const ValueId most = greatest(comparison.operands[0]);
    const ValueId limit = invariant(comparison.operands[1]);
    return most == kNoValue || limit == kNoValue ? kNoValue : builder_.compare(Op::less, most, limit);
  }

 private:
  [[nodiscard]] const Instruction* inside(ValueId value) const {
    const auto found = inside_.find(value);
    return found == inside_.end() ? nullptr : found->second;
  }

  ValueId invariant(ValueId value) {
    const Instruction* definition = inside(value);
    if (definition == nullptr) return value;
    if (invariants_.contains(value)) return invariants_[value];
    const Op op = definition->op;
    bool is_invariant =
        is_source(op) || is_arithmetic(op) || (op == Op::variable_load && !stored_.contains(definition->target));
    Instruction copy = is_invariant ? *definition : Instruction{};
    for (ValueId& operand : copy.operands) {
      operand = invariant(operand);
      is_invariant = is_invariant && operand != kNoValue;
    }
    const ValueId result = is_invariant ? builder_.define(std::move(copy)) : kNoValue;
    return invariants_[value] = result;
  }

  ValueId as_unsigned(ValueId value) {
    return value == kNoValue ? value : builder_.cast(unsigned_of_size(size_bytes(builder_.type_of(value))), value);
  }
  ValueId unless(ValueId is_unbounded, ValueId bound) {
    return builder_.select(is_unbounded, builder_.constant(builder_.type_of(bound), ~u64{0}), bound);
  }

  /// No turn's `value` has greater bits than this, which is of the unsigned type of its size.
  ValueId greatest(ValueId value) {
    if (!is_integer(builder_.type_of(value))) return kNoValue;
    if (!greatests_.contains(value)) {
      const ValueId fixed = invariant(value);
      const ValueId result = fixed != kNoValue ? as_unsigned(fixed) : greatest_result(*inside(value));
      greatests_[value] = result;
    }
    return greatests_[value];
  }

  ValueId greatest_result(const Instruction& definition) {
    const Op op = definition.op;
    if (op == Op::for_) return last_counter();
    if (op != Op::cast && op != Op::add && op != Op::multiply && op != Op::divide && op != Op::shift_right)
      return kNoValue;
    const ValueId a = greatest(definition.operands[0]);
    if (a == kNoValue) return kNoValue;
    if (op == Op::cast) {
      // Widening keeps the order of the bits, with or without a sign.
      const ScalarType from = builder_.type_of(definition.operands[0]);
      if (size_bytes(definition.type) < size_bytes(from)) return kNoValue;
      return as_unsigned(builder_.cast(definition.type, builder_.cast(from, a)));
    }
    if (op == Op::divide || op == Op::shift_right) {
      const ValueId by = invariant(definition.operands[1]);
      return by != kNoValue && is_unsigned(definition.type) ? builder_.binary(op, a, by) : kNoValue;
    }
    const ValueId b = greatest(definition.operands[1]);
    if (b == kNoValue) return kNoValue;
    const ValueId bound = builder_.binary(op, a, b);
    return unless(op == Op::add ? builder_.compare(Op::less, bound, a)
                                : builder_.cast(ScalarType::boolean, builder_.binary(Op::multiply_high, a, b)),
                  bound);
  }

  /// Means nothing where the loop takes no turn.
  ValueId last_counter() {
    const auto constant = [&](u64 bits) { return builder_.constant(loop_.type, bits); };
    const ValueId begin = loop_.operands[0];
    const ValueId step = loop_.operands[2];
    const ValueId last = as_unsigned(builder_.binary(Op::subtract, loop_.operands[1], constant(1)));
    // The counter stays in step with `begin` modulo the step's lowest set bit, which is all that wide accesses need.
    const ValueId below_step = builder_.binary(Op::bit_and, builder_.binary(Op::subtract, step, constant(1)),
                                               builder_.unary(Op::bit_not, step));
    const ValueId excess =
        builder_.binary(Op::bit_and, builder_.binary(Op::subtract, last, as_unsigned(begin)), as_unsigned(below_step));
    const ValueId bound = builder_.binary(Op::subtract, last, excess);
    if (is_unsigned(loop_.type)) return bound;
    return unless(builder_.compare(Op::less, builder_.binary(Op::bit_or, begin, step), constant(0)), bound);
  }

  Builder& builder_;
  const Instruction& loop_;
  std::unordered_map<ValueId, const Instruction*> inside_;
  std::set<u32> stored_;
  Renaming invariants_;
  Renaming greatests_;
};

bool is_meeting(const Instruction& instruction) {
  return is_group_operation(instruction.op) || is_subgroup_operation(instruction.op);
}

bool is_worth_copying(const Instruction& loop, bool has_meetings) {
  std::size_t size = 0;
  // The test may differ between invocations, so it must not part those that meet, in the loop or past a return in it.
  return loop.op == Op::for_ && !contains(loop, [&](const Instruction& inner) {
           return ++size > kMostInstructions || is_loop(inner.op) || is_meeting(inner) ||
                  (has_meetings && inner.op == Op::return_);
         });
}

}  // namespace

void hoist_bounds_checks(Kernel& kernel, const FaultNotes& notes) {
  const bool has_meetings = contains(kernel.body, is_meeting);
  rewrite(kernel, [&](Builder& builder, Instruction loop) {
    if (!is_worth_copying(loop, has_meetings)) return builder.append(std::move(loop));
    LoopSummary summary(builder, loop);
    const ValueId yes = builder.constant(ScalarType::boolean, 1);
    ValueId all_pass = yes;
    Renaming passed;
    // An access within a branch is often one that the branch keeps in range, and would fail the test for nothing.
    for (const Instruction& instruction : loop.blocks[0]) {
      const ValueId check = notes.is_note(instruction) ? summary.check_of(instruction) : kNoValue;
      const ValueId passes = summary.always(check);
      if (passes == kNoValue) continue;
      all_pass = builder.binary(Op::bit_and, all_pass, passes);
      passed[check] = yes;
    }
    if (passed.empty()) return builder.append(std::move(loop));
    Instruction choice{.op = Op::if_, .immediate = kIsShortcut, .operands = {all_pass}};
    choice.blocks.push_back(builder.nested([&] { emit_copy(builder, loop, passed); }));
    choice.blocks.emplace_back().push_back(std::move(loop));
    builder.statement(std::move(choice));
  });
}

}  // namespace reprise::ir
