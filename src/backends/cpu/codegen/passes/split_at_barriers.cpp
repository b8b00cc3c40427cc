#include "backends/cpu/codegen/passes/split_at_barriers.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "backends/cpu/codegen/scopes.hpp"
#include "ir/builder.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

// The verifier has shown that a group agrees on whatever steers a barrier. Lowering can hide that from analysis, so
// here any invocation is simply asked.

namespace reprise::cpu::codegen {
namespace {

using ir::Block;
using ir::Instruction;
using ir::Op;
using ir::ValueId;

// A value that takes more operations than this to compute again is kept instead.
constexpr u32 kMostRepeated = 24;

bool has_barrier(const Instruction& instruction) {
  const auto is_barrier = [](const Instruction& inner) { return inner.op == Op::barrier; };
  return is_barrier(instruction) || ir::contains(instruction, is_barrier);
}

class Splitter {
 public:
  explicit Splitter(ir::Kernel& kernel) : kernel_(kernel) {}

  Split run() {
    for (const auto& [variable, scope] : find_scopes(kernel_.body).variables) {
      if (!scope.is_declared) zeroed_.insert(variable);
    }
    Block body = std::exchange(kernel_.body, {});
    Skip returned;
    split_.steps = split(body, {.returned = &returned});
    for (Block& region : split_.regions) export_values(region);
    choose_homes();
    return std::move(split_);
  }

 private:
  /// Says which invocations have taken a jump that the others need not take, once there is such a jump.
  using Skip = std::optional<u32>;
  struct Context {
    Skip* returned = nullptr;
    /// Null outside the group's loops.
    Skip* continued = nullptr;
    bool barrier_follows = false;
    bool barrier_follows_in_turn = false;
  };
  /// A value at the top of a region, which later regions can see.
  struct Visible {
    /// How another region gets it. The store for a `variable_load` is added last.
    std::optional<Instruction> recipe;
    u32 cost = 0;
    bool is_same_in_group = false;
  };

  u32 new_variable(ScalarType type, bool is_of_group) {
    kernel_.variables.push_back(type);
    const auto variable = static_cast<u32>(kernel_.variables.size() - 1);
    if (is_of_group) of_group_.insert(variable);
    return variable;
  }

  std::vector<Step> split(Block& block, const Context& outer) {
    std::vector<bool> is_cut(block.size());
    std::transform(block.begin(), block.end(), is_cut.begin(), has_barrier);
    auto cuts_left = std::ranges::count(is_cut, true);
    const auto here = [&] {
      Context context = outer;
      context.barrier_follows = outer.barrier_follows || cuts_left > 0;
      context.barrier_follows_in_turn = outer.barrier_follows_in_turn || cuts_left > 0;
      return context;
    };

    std::vector<Step> steps;
    Block pending;
    for (std::size_t index = 0; index < block.size(); ++index) {
      Instruction& instruction = block[index];
      if (!is_cut[index]) {
        pending.push_back(std::move(instruction));
        continue;
      }
      Step step;
      for (const ValueId operand : instruction.operands) {
        step.variables.push_back(new_variable(kernel_.value_types[operand], true));
        ir::Builder(kernel_, pending).store_variable(step.variables.back(), operand);
      }
      add_region(std::exchange(pending, {}), here(), steps);
      add_region(test_of_agreement(instruction, step), here(), steps);
      --cuts_left;
      if (instruction.op != Op::barrier) steps.push_back(split_construct(instruction, std::move(step), here()));
    }
    add_region(std::move(pending), here(), steps);
    return steps;
  }

  /// Only a data race can make a group disagree. It then ends, since an invocation that was led into a branch against
  /// its own condition might lack bounds checks there.
  Block test_of_agreement(const Instruction& construct, const Step& step) {
    Block test;
    ir::Builder builder(kernel_, test);
    for (std::size_t index = 0; index < construct.operands.size(); ++index) {
      const ValueId own = construct.operands[index];
      if (visible_[own].is_same_in_group) continue;
      builder.if_(builder.compare(Op::not_equal, own, builder.load_variable(step.variables[index])),
                  [&] { builder.statement({.op = Op::return_}); });
    }
    return test;
  }

  Step split_construct(Instruction& construct, Step step, const Context& context) {
    if (construct.op == Op::if_) {
      step.kind = Step::Kind::if_;
      // What one arm skips is nothing to the other, but it does no harm to ask.
      for (Block& arm : construct.blocks) step.blocks.push_back(split(arm, context));
      return step;
    }
    step.kind = construct.op == Op::loop ? Step::Kind::loop : Step::Kind::for_;
    if (construct.op == Op::for_) {
      step.variables.push_back(new_variable(construct.type, true));
      visible_[construct.result] = {load_of(construct.result, step.variables.back()), 0, true};
    }
    for (Block& inner : construct.blocks) {
      Skip continued;
      std::vector<Step>& steps = step.blocks.emplace_back(split(inner, {context.returned, &continued, true, false}));
      if (!continued) continue;
      Block reset;
      ir::Builder builder(kernel_, reset);
      builder.store_variable(*continued, builder.constant(ScalarType::boolean, 0));
      steps.insert(steps.begin(), finish_region(std::move(reset), true));
    }
    return step;
  }

  void add_region(Block code, const Context& context, std::vector<Step>& steps) {
    const Block imports = import_values(code);
    for (const Instruction& instruction : code) publish(instruction);
    const auto only_defines = [&](const Instruction& instruction) {
      return instruction.result != ir::kNoValue && instruction.blocks.empty() && visible_[instruction.result].recipe;
    };
    if (std::ranges::all_of(code, only_defines)) return;

    const std::array skips{*context.returned, context.continued != nullptr ? *context.continued : Skip()};
    std::map<Op, u32> taken;
    bool leaves_turn = false;
    replace_jumps(code, false, [&](Op jump) {
      leaves_turn = leaves_turn || jump != Op::return_;
      const bool is_by_all =
          jump == Op::break_ || (jump == Op::return_ ? context.barrier_follows : context.barrier_follows_in_turn);
      if (is_by_all) {
        if (!taken.contains(jump)) taken[jump] = new_variable(ScalarType::boolean, true);
        return taken[jump];
      }
      Skip& skip = jump == Op::return_ ? *context.returned : *context.continued;
      if (!skip) zeroed_.insert(*(skip = new_variable(ScalarType::boolean, false)));
      return *skip;
    });
    if (leaves_turn) {
      if (!ir::is_jump(code.back().op)) code.push_back({.op = Op::break_});
      code = {{.op = Op::loop, .blocks = {std::move(code), {}}}};
    }
    for (const Skip& skip : skips) {
      if (!skip) continue;
      Block guarded;
      ir::Builder builder(kernel_, guarded);
      const ValueId goes_on = builder.unary(Op::bit_not, builder.load_variable(*skip));
      builder.append({.op = Op::if_, .operands = {goes_on}, .blocks = {std::move(code), {}}});
      code = std::move(guarded);
    }
    code.insert(code.begin(), imports.begin(), imports.end());

    steps.push_back(finish_region(std::move(code), context.continued != nullptr));
    for (const auto& [jump, variable] : taken) {
      const Step::Kind kind = jump == Op::break_      ? Step::Kind::break_
                              : jump == Op::continue_ ? Step::Kind::continue_
                                                      : Step::Kind::return_;
      steps.push_back({.kind = kind, .variables = {variable}});
    }
  }

  Step finish_region(Block code, bool repeats) {
    split_.regions.push_back(std::move(code));
    repeats_.push_back(repeats);
    return {.region = static_cast<u32>(split_.regions.size() - 1)};
  }

  /// Makes each jump out of the region set the variable that `flag_for` gives, and end the region.
  template <class FlagFor>
  void replace_jumps(Block& block, bool is_in_loop, const FlagFor& flag_for) {
    for (Instruction& instruction : block) {
      for (Block& inner : instruction.blocks) replace_jumps(inner, is_in_loop || ir::is_loop(instruction.op), flag_for);
    }
    if (block.empty()) return;
    const Op jump = block.back().op;
    if (jump != Op::return_ && (is_in_loop || !ir::is_jump(jump))) return;
    block.pop_back();
    ir::Builder builder(kernel_, block);
    const u32 flag = flag_for(jump);
    builder.store_variable(flag, builder.constant(ScalarType::boolean, 1));
    builder.statement({.op = jump == Op::return_ ? jump : Op::break_});
  }

  void publish(const Instruction& instruction) {
    if (instruction.result == ir::kNoValue || !instruction.blocks.empty()) return;
    const Op op = instruction.op;
    const bool is_of_invocation =
        op == Op::global_id || op == Op::local_id || op == Op::subgroup_lane || op == Op::subgroup_id;
    const bool is_pure = ir::is_source(op) || ir::is_arithmetic(op);
    Visible value{.cost = ir::is_source(op) ? 0U : 1U, .is_same_in_group = is_pure && !is_of_invocation};
    bool is_repeatable = is_pure;
    for_each_use(instruction, [&](ValueId used) {
      const Visible& operand = visible_[used];
      value.is_same_in_group = value.is_same_in_group && operand.is_same_in_group;
      value.cost += operand.is_same_in_group ? 0 : operand.cost;
      is_repeatable =
          is_repeatable && (operand.is_same_in_group || (operand.recipe && operand.recipe->op != Op::variable_load));
    });
    // What the group agrees on costs one scalar to keep.
    if (is_repeatable && value.cost <= (value.is_same_in_group ? 0 : kMostRepeated)) value.recipe = instruction;
    for (u32 lane = 0; lane < instruction.lanes; ++lane) visible_[instruction.result + lane] = value;
  }

  template <class Visit>
  static void for_each_use(const Instruction& instruction, const Visit& visit) {
    for (const ValueId operand : instruction.operands) visit(operand);
    if (instruction.guard != ir::kNoValue) visit(instruction.guard);
  }

  [[nodiscard]] Instruction load_of(ValueId value, u32 variable) const {
    return {.op = Op::variable_load, .type = kernel_.value_types[value], .result = value, .target = variable};
  }

  /// The code that defines what `code` takes from earlier regions.
  Block import_values(const Block& code) {
    Block imports;
    std::unordered_set<ValueId> imported;
    ir::walk(code, [&](const Instruction& instruction) {
      for_each_use(instruction, [&](ValueId used) { import_value(used, imports, imported); });
    });
    return imports;
  }

  void import_value(ValueId id, Block& imports, std::unordered_set<ValueId>& imported) {
    const auto found = visible_.find(id);
    if (found == visible_.end() || !imported.insert(id).second) return;
    Visible& value = found->second;
    if (!value.recipe) {
      exports_[id] = new_variable(kernel_.value_types[id], value.is_same_in_group);
      value.recipe = load_of(id, exports_[id]);
    }
    for (const ValueId operand : value.recipe->operands) import_value(operand, imports, imported);
    imports.push_back(*value.recipe);
  }

  /// Regions are in the order of the kernel, so the first to define a value is the one that computes it.
  void export_values(Block& region) {
    if (exports_.empty()) return;
    ir::rewrite(kernel_, region, [&](ir::Builder& builder, Instruction instruction) {
      const ValueId first = instruction.result;
      const u32 lanes = first == ir::kNoValue ? 0 : instruction.lanes;
      builder.append(std::move(instruction));
      for (ValueId value = first; value - first < lanes; ++value) {
        if (const auto node = exports_.extract(value)) builder.store_variable(node.mapped(), value);
      }
    });
  }

  void choose_homes() {
    split_.homes.resize(kernel_.variables.size(), Home::region);
    split_.starts_as_zero.resize(kernel_.variables.size());
    split_.is_kept.resize(kernel_.memories.size());
    std::vector<bool> is_seen(kernel_.variables.size());
    std::map<u32, std::size_t> first_users;
    for (std::size_t region = 0; region < split_.regions.size(); ++region) {
      for (const auto& [variable, scope] : find_scopes(split_.regions[region]).variables) {
        if (is_seen[variable] || (repeats_[region] && !scope.is_declared)) split_.homes[variable] = Home::invocation;
        is_seen[variable] = true;
      }
      ir::walk(split_.regions[region], [&](const Instruction& access) {
        if (!ir::is_access(access.op)) return;
        const std::size_t first_user = first_users.try_emplace(access.target, region).first->second;
        if (first_user != region || repeats_[region]) split_.is_kept[access.target] = true;
      });
    }
    for (const u32 variable : of_group_) split_.homes[variable] = Home::group;
    for (const u32 variable : zeroed_) split_.starts_as_zero[variable] = true;
  }

  ir::Kernel& kernel_;
  Split split_;
  std::vector<bool> repeats_;
  std::unordered_map<ValueId, Visible> visible_;
  std::unordered_map<ValueId, u32> exports_;
  std::set<u32> of_group_;
  std::set<u32> zeroed_;
};

}  // namespace

Split split_at_barriers(ir::Kernel& kernel) { return Splitter(kernel).run(); }

}  // namespace reprise::cpu::codegen
