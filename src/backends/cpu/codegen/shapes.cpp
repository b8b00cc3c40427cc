#include "backends/cpu/codegen/shapes.hpp"

#include <algorithm>
#include <ranges>

#include "backends/cpu/codegen/shape_rules.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/hoist_bounds_checks.hpp"

// `ir::analyse_uniformity` answers a stricter question: to it, whatever is assigned under a divergent condition
// differs. Here only active lanes count, so a loop inside such a branch keeps its counter in a scalar.

namespace reprise::cpu::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::ValueId;

class Analysis {
 public:
  Analysis(const ir::Kernel& kernel, const Split& split, u32 width, VariableShapes& kept,
           const Assumptions& assumptions)
      : kernel_(kernel), split_(split), width_(width), kept_(kept), assumptions_(assumptions) {}

  Shapes run(const ir::Block& region) {
    ir::walk(region, [&](const Instruction& instruction) {
      in_order_.push_back(&instruction);
      for (u32 lane = 0; instruction.result != ir::kNoValue && lane < instruction.lanes; ++lane) {
        shapes_.definitions[instruction.result + lane] = &instruction;
      }
    });
    shapes_.scopes = find_scopes(region);
    for (const auto& [variable, scope] : shapes_.scopes.variables) {
      const Home home = split_.homes[variable];
      if (kept_.contains(variable)) {
        shapes_.variables[variable] = kept_[variable];
      } else if (home == Home::group || (home == Home::region ? !scope.is_declared : split_.starts_as_zero[variable])) {
        shapes_.variables[variable] = {};
      }
    }
    find_steering_values();
    do {
      has_changed_ = false;
      visit(region);
    } while (has_changed_);
    find_addressing_values();
    for (const auto& [variable, shape] : shapes_.variables) {
      if (split_.homes[variable] == Home::invocation) kept_[variable] = shape;
    }
    return std::move(shapes_);
  }

 private:
  struct Enclosing {
    const Instruction* construct = nullptr;
    /// The position after which its lanes are together again.
    u32 end = 0;
    /// Some lanes have gone ahead to the next turn.
    bool is_waiting = false;
  };

  /// A guess is worth making only about what steers accesses or control flow.
  void find_steering_values() {
    for (const Instruction* instruction : std::views::reverse(in_order_)) {
      const Op op = instruction->op;
      if (ir::is_access(op)) steering_.insert({instruction->operands[0], instruction->guard});
      const bool passes_on =
          ir::is_arithmetic(op) && !ir::is_float(instruction->type) && steering_.contains(instruction->result);
      if (passes_on || op == Op::if_ || op == Op::for_ ||
          (op == Op::variable_store && ir::is_integer(instruction->type)))
        steering_.insert(instruction->operands.begin(), instruction->operands.end());
    }
  }

  void find_addressing_values() {
    const auto add = [&](ValueId value) {
      if (shapes_.of(value).kind == Shape::Kind::guessed) shapes_.addressing.insert(value);
    };
    for (const Instruction* instruction : std::views::reverse(in_order_)) {
      if (ir::is_access(instruction->op)) add(instruction->operands[0]);
      if (shapes_.addressing.contains(instruction->result)) std::ranges::for_each(instruction->operands, add);
    }
  }

  void mark(std::unordered_set<const Instruction*>& set, const Instruction& instruction) {
    if (set.insert(&instruction).second) has_changed_ = true;
  }
  [[nodiscard]] bool diverges(const Instruction* instruction) const { return shapes_.divergent.contains(instruction); }
  [[nodiscard]] bool is_uniform(ValueId value) const { return value == ir::kNoValue || shapes_.of(value).is_uniform(); }

  void visit(const ir::Block& block) {
    for (const Instruction& instruction : block) {
      if (!instruction.blocks.empty()) {
        visit_construct(instruction);
      } else if (ir::is_jump(instruction.op)) {
        visit_jump(instruction);
      } else if (instruction.op == Op::variable_store) {
        visit_store(instruction);
      } else if (instruction.result != ir::kNoValue) {
        const Shape shape = shape_of(instruction);
        for (u32 lane = 0; lane < instruction.lanes; ++lane) shapes_.values[instruction.result + lane] = shape;
      }
    }
  }

  void visit_construct(const Instruction& construct) {
    const bool is_vote = construct.op == Op::if_ && construct.immediate == ir::kIsShortcut;
    if (!is_vote && !std::ranges::all_of(construct.operands, [&](ValueId value) { return is_uniform(value); }))
      mark(shapes_.divergent, construct);
    if (construct.op == Op::for_) {
      const Shape begin = shapes_.of(construct.operands[0]);
      shapes_.values[construct.result] = begin.is_linear() && is_uniform(construct.operands[2]) ? begin : kVarying;
    }
    for (const ir::Block& block : construct.blocks) {
      enclosing_.push_back(
          {&construct, shapes_.scopes.ends.at(construct.op == Op::if_ ? &block : &construct.blocks.back())});
      visit(block);
      enclosing_.pop_back();
    }
  }

  /// A jump is a plain branch unless it would leave lanes behind that still have to run.
  void visit_jump(const Instruction& jump) {
    auto inside = enclosing_.end();
    while (inside != enclosing_.begin() && (jump.op == Op::return_ || !ir::is_loop((inside - 1)->construct->op)))
      --inside;
    const bool passes_others = std::any_of(inside, enclosing_.end(), [&](const Enclosing& passed) {
      return diverges(passed.construct) || passed.is_waiting;
    });
    if (!passes_others && (jump.op != Op::break_ || !(inside - 1)->is_waiting)) return;
    mark(shapes_.divergent, jump);
    for (auto passed = inside; passed != enclosing_.end(); ++passed) mark(shapes_.shedding, *passed->construct);
    if (jump.op == Op::return_) return;
    Enclosing& loop = *(inside - 1);
    mark(jump.op == Op::break_ ? shapes_.divergent : shapes_.waiting, *loop.construct);
    loop.is_waiting = loop.is_waiting || jump.op == Op::continue_;
  }

  /// Whether a lane that misses this store may read the variable later. One that has returned never does.
  [[nodiscard]] bool is_partial(u32 variable) const {
    const Scope& scope = shapes_.scopes.variables.at(variable);
    bool is_read_again = split_.homes[variable] == Home::invocation;
    for (std::size_t depth = is_read_again ? 0 : scope.depth; depth < enclosing_.size(); ++depth) {
      const Enclosing& around = enclosing_[depth];
      if (around.is_waiting || (diverges(around.construct) && (is_read_again || scope.last_load > around.end)))
        return true;
      is_read_again = is_read_again || ir::is_loop(around.construct->op);
    }
    return false;
  }

  void visit_store(const Instruction& store) {
    if (split_.homes[store.target] == Home::group) return;
    Shape shape = shapes_.of(store.operands[0]);
    if (is_partial(store.target)) mark(shapes_.divergent, store);
    if (diverges(&store) || !shape.is_linear()) shape = kVarying;
    Shape& held = shapes_.variables.try_emplace(store.target, shape).first->second;
    if (held == shape || held.is_varying()) return;
    held = kVarying;
    has_changed_ = true;
  }

  Shape shape_of(const Instruction& instruction) {
    const Op op = instruction.op;
    if (width_ == 1) return {};
    if (ir::is_source(op)) return {.stride = counts_invocations(instruction) ? 1 : 0};
    if (ir::is_arithmetic(op)) return shape_of_arithmetic(instruction);
    switch (op) {
      case Op::variable_load: return shapes_.variables[instruction.target];
      case Op::load: {
        const bool is_local = kernel_.memories[instruction.target].space == ir::Space::local;
        return !is_local && is_uniform(instruction.operands[0]) && is_uniform(instruction.guard) ? Shape{} : kVarying;
      }
      case Op::subgroup_reduce:
      case Op::subgroup_ballot: return {};
      case Op::subgroup_shuffle: return is_uniform(instruction.operands[1]) ? Shape{} : kVarying;
      default: return kVarying;
    }
  }

  Shape shape_of_arithmetic(const Instruction& instruction) {
    if (const auto assumed = assumptions_.find(instruction.result); assumed != assumptions_.end())
      return {.stride = assumed->second};
    const Derived derived = derive_shape(instruction, kernel_, shapes_, width_);
    shapes_.guesses.erase(instruction.result);
    if (derived.shape.kind == Shape::Kind::guessed && !steering_.contains(instruction.result)) return kVarying;
    if (derived.is_guess) shapes_.guesses.insert(instruction.result);
    return derived.shape;
  }

  const ir::Kernel& kernel_;
  const Split& split_;
  u32 width_;
  VariableShapes& kept_;
  const Assumptions& assumptions_;
  Shapes shapes_;
  std::vector<const Instruction*> in_order_;
  std::unordered_set<ValueId> steering_;
  std::vector<Enclosing> enclosing_;
  bool has_changed_ = false;
};

}  // namespace

Shapes analyse_shapes(const ir::Kernel& kernel, const Split& split, const ir::Block& region, u32 width,
                      VariableShapes& kept, const Assumptions& assumptions) {
  return Analysis(kernel, split, width, kept, assumptions).run(region);
}

}  // namespace reprise::cpu::codegen
