#include "ir/passes/end_loops_on_fault.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"
#include "ir/uniformity.hpp"

namespace reprise::ir {
namespace {

// A loop that takes no more turns than this, those of its inner loops included, needs no exit.
constexpr u64 kShortTurns = 4096;
constexpr u32 kTurnsBetweenVotes = 64;
// A stretch is 2^10 turns: few enough to end soon after a fault, and enough to hide the cost of starting one.
constexpr u32 kStretchBits = 10;

struct Exit {
  enum class When : u8 { never, each_turn, each_stretch, at_start };
  When when = When::never;
  /// Who must leave together.
  Uniformity voters = Uniformity::none;
};

Uniformity widest_meeting_in(const Instruction& parent) {
  const auto has = [&](bool (*is_kind)(Op)) {
    return is_kind(parent.op) || contains(parent, [&](const Instruction& inner) { return is_kind(inner.op); });
  };
  return has(is_group_operation)      ? Uniformity::group
         : has(is_subgroup_operation) ? Uniformity::subgroup
                                      : Uniformity::none;
}

/// Chooses each loop's exit, from the last loop to the first.
class Planner {
 public:
  Planner(const Kernel& kernel, const FaultNotes& notes, bool optimise)
      : notes_(notes),
        definitions_(definitions_of(kernel)),
        agreement_(analyse_uniformity(kernel)),
        optimise_(optimise) {
    const auto first =
        std::ranges::find_if(kernel.body, [&](const Instruction& instruction) { return has_note(instruction); });
    plan({first, kernel.body.end()}, Uniformity::none);
  }

  [[nodiscard]] Exit exit_of(const Instruction& loop) const {
    const auto found = exits_.find(&loop);
    return found == exits_.end() ? Exit{} : found->second;
  }

 private:
  [[nodiscard]] bool has_note(const Instruction& parent) const {
    return notes_.is_note(parent) || contains(parent, [&](const Instruction& inner) { return notes_.is_note(inner); });
  }

  /// `later` is the widest meeting that can follow `block`. Gives the most turns that a loop in it takes after a fault.
  u64 plan(std::span<const Instruction> block, Uniformity later) {
    u64 most_turns = 1;
    for (std::size_t index = block.size(); index-- > 0;) {
      const Instruction& instruction = block[index];
      const Uniformity from_here = std::min(later, widest_meeting_in(instruction));
      u64 turns = 1;
      for (const Block& inner : instruction.blocks)
        turns = std::max(turns, plan(inner, is_loop(instruction.op) ? from_here : later));
      if (is_loop(instruction.op)) turns = plan_loop(instruction, from_here, turns);
      most_turns = std::max(most_turns, turns);
      later = from_here;
    }
    return most_turns;
  }

  u64 plan_loop(const Instruction& loop, Uniformity meeting, u64 inner_turns) {
    const u64 turns = most_turns_of(loop);
    if (turns <= kShortTurns / inner_turns) return turns * inner_turns;
    // What a uniform loop computes may steer a barrier after it, so it must stay as uniform as it is.
    Exit& exit = exits_[&loop] = {Exit::When::each_turn, std::max(meeting, agreement_.loops.at(&loop))};
    const auto leaves_or_loops = [](const Instruction& inner) { return is_loop(inner.op) || inner.op == Op::break_; };
    if (!optimise_ || loop.op != Op::for_ || contains(loop, leaves_or_loops)) return 1;
    exit.when = has_note(loop) || exit.voters != Uniformity::none ? Exit::When::each_stretch : Exit::When::at_start;
    return exit.when == Exit::When::each_stretch ? u64{1} << kStretchBits : 1;
  }

  [[nodiscard]] u64 most_turns_of(const Instruction& loop) const {
    if (loop.op != Op::for_) return ~u64{0};
    const auto constant = [&](std::size_t operand) {
      const Instruction& definition = *definitions_[loop.operands[operand]];
      return definition.op == Op::constant ? std::optional(definition.immediate) : std::nullopt;
    };
    const u64 all = truncate(~u64{0}, loop.type);
    std::optional<u64> begin = constant(0);
    if (!begin && is_unsigned(loop.type)) begin = 0;
    if (!begin || !constant(1) || !constant(2) || constant(2) == 0U) return all;
    // A loop whose end lies behind its start comes out as long, which costs only a needless exit.
    const u64 sign = is_signed(loop.type) && sign_extend(*constant(2), loop.type) < 0 ? all : 1;
    return std::min(((sign * (*constant(1) - *begin)) & all) / ((sign * *constant(2)) & all), all - 1) + 1;
  }

  const FaultNotes& notes_;
  std::vector<const Instruction*> definitions_;
  Agreement agreement_;
  bool optimise_;
  std::unordered_map<const Instruction*, Exit> exits_;
};

void break_if(Builder& builder, ValueId condition) {
  builder.if_(condition, [&] { builder.statement({.op = Op::break_}); });
}

ValueId any_has_faulted(Builder& builder, const FaultNotes& notes, Uniformity voters) {
  const ValueId faulted = notes.has_faulted(builder);
  if (voters == Uniformity::none) return faulted;
  if (voters == Uniformity::group) return builder.emit(Op::group_any, ScalarType::boolean, {faulted});
  return builder.cast(ScalarType::boolean, builder.emit(Op::subgroup_ballot, ScalarType::u64, {faulted}));
}

void emit_exit_for_turn(Builder& builder, const FaultNotes& notes, Uniformity voters) {
  if (voters == Uniformity::none) return break_if(builder, notes.has_faulted(builder));
  // The count runs on from one entry of the loop to the next, and stays full once a vote has found a fault.
  const u32 turns = builder.new_variable(ScalarType::u32);
  const ValueId taken = builder.binary(Op::add, builder.load_variable(turns), builder.constant(ScalarType::u32, 1));
  builder.if_(
      builder.compare(Op::less, taken, builder.constant(ScalarType::u32, kTurnsBetweenVotes)),
      [&] { builder.store_variable(turns, taken); },
      [&] {
        break_if(builder, any_has_faulted(builder, notes, voters));
        builder.store_variable(turns, builder.constant(ScalarType::u32, 0));
      });
}

/// Whether a whole stretch lies between `from` and the loop's end, and the step is a usual one.
ValueId has_room_for_stretch(Builder& builder, ValueId from, ValueId end, ValueId step) {
  const ScalarType type = builder.type_of(from);
  const ScalarType bits = unsigned_of_size(size_bytes(type));
  const ValueId zero = builder.constant(type, 0);
  const auto distance = [&](ValueId a, ValueId b) {
    return builder.cast(bits, builder.binary(Op::subtract, builder.binary(Op::max, a, b), a));
  };
  ValueId left = distance(from, end);
  if (is_signed(type)) left = builder.select(builder.compare(Op::less, step, zero), distance(end, from), left);
  const ValueId stride = builder.cast(bits, is_signed(type) ? builder.unary(Op::abs, step) : step);

  const ValueId is_far =
      builder.compare(Op::less, stride, builder.binary(Op::shift_right, left, builder.constant(bits, kStretchBits)));
  const ValueId moves = builder.compare(Op::not_equal, step, zero);
  return builder.binary(Op::bit_and, is_far, moves);
}

/// An exit in the body would keep a compiler from overlapping the loads of several turns.
void emit_in_stretches(Builder& builder, const FaultNotes& notes, Uniformity voters, Instruction loop) {
  const ValueId end = loop.operands[1];
  const u32 next = builder.new_variable(loop.type);
  builder.store_variable(next, loop.operands[0]);
  builder.loop([&] {
    const ValueId from = builder.load_variable(next);
    const ValueId stretch = builder.binary(Op::shift_left, loop.operands[2], builder.constant(loop.type, kStretchBits));
    const ValueId further = builder.binary(Op::add, from, stretch);
    const ValueId to = builder.select(has_room_for_stretch(builder, from, end, loop.operands[2]), further, end);
    loop.operands[0] = from;
    loop.operands[1] = to;
    builder.append(std::move(loop));
    break_if(builder, builder.compare(Op::equal, to, end));
    break_if(builder, any_has_faulted(builder, notes, voters));
    // It equals `to` here, but shows that neighbours' counters stay neighbours.
    builder.store_variable(next, further);
  });
}

}  // namespace

void end_loops_on_fault(Kernel& kernel, const FaultNotes& notes, const LoweringOptions& options) {
  if (!contains(kernel.body, [](const Instruction& instruction) { return is_loop(instruction.op); })) return;
  const Planner planner(kernel, notes, options.optimise);
  // The plan knows a loop by its address, which stays the same until `rewrite` has offered it.
  rewrite(kernel, [&](Builder& builder, Instruction&& loop) {
    const Exit exit = is_loop(loop.op) ? planner.exit_of(loop) : Exit{};
    if (exit.when == Exit::When::each_stretch) return emit_in_stretches(builder, notes, exit.voters, std::move(loop));
    if (exit.when == Exit::When::at_start) {
      loop.operands[1] = builder.select(notes.has_faulted(builder), loop.operands[0], loop.operands[1]);
    } else if (exit.when == Exit::When::each_turn) {
      loop.blocks[0] = builder.nested([&] {
        emit_exit_for_turn(builder, notes, exit.voters);
        for (Instruction& instruction : loop.blocks[0]) builder.append(std::move(instruction));
      });
    }
    builder.append(std::move(loop));
  });
}

}  // namespace reprise::ir
