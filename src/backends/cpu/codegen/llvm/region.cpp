#include "backends/cpu/codegen/llvm/region.hpp"

#include <reprise/error.hpp>

#include <algorithm>

#include "backends/cpu/codegen/llvm/accesses.hpp"
#include "backends/cpu/codegen/llvm/across_lanes.hpp"
#include "backends/cpu/codegen/llvm/countdown.hpp"
#include "backends/cpu/codegen/llvm/variables.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/hoist_bounds_checks.hpp"

// What all lanes do alike is a branch. Where they part, both ways run in turn, each under a mask of its lanes, and a
// jump takes its lanes out of the masks of what it leaves.

namespace reprise::cpu::codegen {
namespace {

using ir::Block;
using ir::Instruction;
using ir::Op;

// Running this many operations for no lane costs less than a branch that may be mispredicted.
constexpr u32 kMostRunBlindly = 12;
// Beside more instructions than this, a loop's mask costs little.
constexpr u32 kMostCopied = 200;

class RegionWriter {
 public:
  RegionWriter(Lanes& lanes, const std::map<ir::ValueId, Value>& given)
      : lanes_(lanes), w_(lanes.writer), shapes_(lanes.shapes), given_(given), variables_(lanes) {}

  void write(const Block& code) {
    const Slot alive = w_.slot(lanes_.mask);
    targets_.push_back({alive, alive, w_.label(), 0});
    write_block(code, targets_[0].exit, false);
    w_.begin(targets_[0].exit);
    variables_.finish();
  }

 private:
  /// The region, or a loop in it.
  struct Target {
    /// The lanes that have not left it.
    Slot staying;
    /// Those of them that are still in this turn.
    Slot in_turn;
    Label exit = 0;
    Label next_turn = 0;
  };

  [[nodiscard]] bool diverges(const Instruction& instruction) const { return shapes_.divergent.contains(&instruction); }

  /// Goes to `when_empty` once no lane is left. Unless `must_notice`, that may be skipped at the block's end.
  void write_block(const Block& block, Label when_empty, bool must_notice) {
    for (const Instruction& instruction : block) {
      write_instruction(instruction);
      const bool has_lost_lanes =
          shapes_.shedding.contains(&instruction) || (ir::is_jump(instruction.op) && diverges(instruction));
      if (!has_lost_lanes || (&instruction == &block.back() && !must_notice)) continue;
      // What is still in the turn was in this block, or else waits for the other arm of a branch around it.
      const Value in_turn = w_.get(targets_.back().in_turn);
      lanes_.mask = arms_ == 0 ? in_turn : w_.binary("and", lanes_.mask, in_turn);
      w_.leave_unless(w_.any(lanes_.mask), when_empty);
    }
  }

  void write_instruction(const Instruction& instruction) {
    const Op op = instruction.op;
    if (const auto found = given_.find(instruction.result); found != given_.end())
      return lanes_.define(found->first, found->second);
    if (ir::is_source(op) || ir::is_arithmetic(op)) return lanes_.compute(instruction);
    if (ir::is_atomic(op)) return write_atomic(lanes_, instruction);
    if (ir::is_subgroup_operation(op)) return write_subgroup_operation(lanes_, instruction);
    if (ir::is_loop(op)) return write_loop(instruction);
    if (ir::is_jump(op)) return write_jump(instruction);
    switch (op) {
      case Op::variable_load: return variables_.load(instruction);
      case Op::variable_store: return variables_.store(instruction);
      case Op::load: return write_load(lanes_, instruction);
      case Op::store: return write_store(lanes_, instruction);
      case Op::fence: return w_.statement("fence seq_cst");
      case Op::if_: return write_branch(instruction);
      default: throw Error(ErrorCode::compile_failed, "`" + std::string(ir::name_of(op)) + "` was not lowered");
    }
  }

  [[nodiscard]] bool may_run_blindly(const Block& arm) const {
    u32 cost = 0;
    return std::ranges::all_of(arm, [&](const Instruction& instruction) {
      const Op op = instruction.op;
      if (ir::is_source(op) || op == Op::variable_load || ir::is_jump(op)) return true;
      if (op == Op::variable_store) return lanes_.module.plan.split.homes[instruction.target] != Home::group;
      const bool is_slow = op == Op::divide || op == Op::remainder || op == Op::sqrt || op == Op::rsqrt;
      return ir::is_arithmetic(op) && !is_slow && ++cost <= kMostRunBlindly;
    });
  }

  void write_arm(const Block& arm, const Value& mask, bool tests) {
    const Value outer = std::exchange(lanes_.mask, mask);
    const Label end = w_.label();
    if (tests) w_.leave_unless(w_.any(mask), end);
    ++arms_;
    write_block(arm, end, false);
    --arms_;
    w_.begin(end);
    lanes_.mask = outer;
  }

  void write_branch(const Instruction& branch) {
    const Value mask = lanes_.mask;
    Value condition = lanes_.get(branch.operands[0]);
    if (diverges(branch)) {
      for (const Block& arm : branch.blocks) {
        if (arm.empty()) continue;
        const Value taken = &arm == branch.blocks.data() ? condition : w_.invert(condition);
        write_arm(arm, w_.binary("and", mask, taken), !may_run_blindly(arm));
      }
      return;
    }
    // Only a shortcut can have a vector here. It is taken if it is open to every lane.
    if (condition.is_vector())
      condition = w_.all(mask.is_true() ? condition : w_.binary("or", condition, w_.invert(mask)));
    const bool is_shortcut = branch.immediate == ir::kIsShortcut;
    const auto otherwise = [&] {
      const bool was_rare = std::exchange(is_rare_, is_rare_ || is_shortcut);
      write_arm(branch.blocks[1], mask, false);
      is_rare_ = was_rare;
    };
    w_.if_else(
        condition, [&] { write_arm(branch.blocks[0], mask, false); }, otherwise,
        is_shortcut ? Odds::likely : Odds::unknown);
  }

  void write_jump(const Instruction& jump) {
    const std::size_t outermost = jump.op == Op::return_ ? 0 : targets_.size() - 1;
    if (!diverges(jump))
      return w_.jump(jump.op == Op::continue_ ? targets_.back().next_turn : targets_[outermost].exit);
    const Value others = w_.invert(lanes_.mask);
    const auto take_out = [&](const Slot& slot) { w_.set(slot, w_.binary("and", w_.get(slot), others)); };
    for (std::size_t index = outermost; index < targets_.size(); ++index) {
      const Target& target = targets_[index];
      take_out(target.in_turn);
      if (jump.op != Op::continue_ && target.staying.address.text != target.in_turn.address.text)
        take_out(target.staying);
    }
  }

  /// A loop that is sure to end within seconds is not slowed by asking whether it was cancelled.
  [[nodiscard]] static bool may_be_endless(const Instruction& loop) {
    return loop.op == Op::loop || ir::size_bits(loop.type) == 64 ||
           ir::contains(loop, [](const Instruction& inner) { return ir::is_loop(inner.op); });
  }

  std::optional<Sweep> sweep_of(const Instruction& loop) {
    if (loop.op != Op::for_ || !shapes_.of(loop.result).is_linear() || shapes_.of(loop.result).is_uniform())
      return std::nullopt;
    return Sweep{loop.result, w_.resize(lanes_.first(loop.operands[2]), 64, ir::is_signed(loop.type))};
  }

  /// The lanes of a sweep differ by one turn at most, so a second copy with no mask takes nearly all of them.
  [[nodiscard]] bool is_worth_unmasking(const Instruction& loop) const {
    u32 size = 0;
    return !is_rare_ && !ir::contains(loop, [&](const Instruction& inner) {
      return ++size > kMostCopied || ir::is_loop(inner.op) || ir::is_jump(inner.op);
    });
  }

  void write_loop(const Instruction& loop) {
    const Value outer_mask = lanes_.mask;
    const bool waits = shapes_.waiting.contains(&loop);
    const bool is_masked = diverges(loop) || shapes_.shedding.contains(&loop);
    const Slot staying = w_.slot(outer_mask);
    const Target target{staying, waits ? w_.slot(staying.type) : staying, w_.label(), w_.label()};
    const auto active = [&] { return is_masked ? w_.get(staying) : outer_mask; };
    const auto go_on_if = [&](const Value& condition) {
      if (!condition.is_vector()) return w_.leave_unless(condition, target.exit);
      w_.set(staying, w_.binary("and", w_.get(staying), condition));
      w_.leave_unless(w_.any(w_.get(staying)), target.exit);
    };

    std::optional<Countdown> countdown;
    Slot counter;
    if (loop.op == Op::for_) {
      const ir::ValueId begin = loop.operands[0];
      const std::array range{lanes_.get(begin), lanes_.get(loop.operands[1]), lanes_.get(loop.operands[2])};
      countdown.emplace(w_, loop.type, range[0], range[1], range[2]);
      counter = w_.slot(shapes_.of(loop.result).is_linear() ? lanes_.first(begin) : lanes_.vector(begin));
      if (targets_.size() == 1 && !may_be_endless(loop)) lanes_.module.poll();
      go_on_if(countdown->starts());
    }
    const std::optional<Sweep> outer_sweep = std::exchange(lanes_.sweep, sweep_of(loop));
    const auto count_turn = [&] { w_.set(counter, w_.binary("add", w_.get(counter), lanes_.get(loop.operands[2]))); };
    if (lanes_.sweep && is_worth_unmasking(loop)) {
      w_.if_(
          w_.all(w_.get(staying)),
          [&] {
            lanes_.mask = w_.constant(staying.type, 1);
            go_on_if(countdown->take_common_turns([&] {
              lanes_.define(loop.result, w_.get(counter));
              write_block(loop.blocks[0], target.exit, false);
              count_turn();
              if (may_be_endless(loop)) lanes_.module.poll();
            }));
          },
          Odds::likely);
    }

    const Label head = w_.label();
    w_.begin(head);
    lanes_.mask = active();
    if (waits) w_.set(target.in_turn, lanes_.mask);
    if (countdown) lanes_.define(loop.result, w_.get(counter));
    targets_.push_back(target);
    const u32 outer_arms = std::exchange(arms_, 0);
    write_block(loop.blocks[0], waits ? target.next_turn : target.exit, !waits);

    w_.begin(target.next_turn);
    lanes_.mask = active();
    if (waits && is_masked) w_.leave_unless(w_.any(lanes_.mask), target.exit);
    if (countdown) {
      count_turn();
      go_on_if(countdown->advance());
    } else {
      write_block(loop.blocks[1], target.exit, false);
    }
    if (may_be_endless(loop)) lanes_.module.poll();
    w_.jump(head);

    w_.begin(target.exit);
    targets_.pop_back();
    arms_ = outer_arms;
    lanes_.sweep = outer_sweep;
    lanes_.mask = outer_mask;
  }

  Lanes& lanes_;
  Writer& w_;
  const Shapes& shapes_;
  const std::map<ir::ValueId, Value>& given_;
  Variables variables_;
  std::vector<Target> targets_;
  /// The branches between the innermost target and here.
  u32 arms_ = 0;
  /// Only a launch that is about to fault is likely to get here.
  bool is_rare_ = false;
};

}  // namespace

void write_region(Lanes& lanes, const ir::Block& code, const std::map<ir::ValueId, Value>& given) {
  RegionWriter(lanes, given).write(code);
}

}  // namespace reprise::cpu::codegen
