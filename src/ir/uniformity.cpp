#include "ir/uniformity.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "ir/op_classes.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"

namespace reprise::ir {
namespace {

// One walk builds a graph whose edges say "diverges at least as much as", and one flood solves it. Iterating over the
// kernel to a fixed point would instead take time exponential in the nesting of its loops.
class Analysis {
 public:
  explicit Analysis(const Kernel& kernel)
      : kernel_(kernel),
        nodes_(kernel.value_types.size()),
        agreed_(new_node()),
        current_(kernel.variables.size(), agreed_) {}

  Agreement run() {
    visit(kernel_.body, agreed_);
    flood();
    for (const auto& [instruction, control] : meetings_) check_meeting(*instruction, nodes_[control]);
    for (const Instruction* product : products_) check_starts(*product);
    Agreement result;
    for (ValueId value = 0; value < kernel_.value_types.size(); ++value) result.values.push_back(nodes_[value].level);
    for (const auto& [instruction, control] : loops_) result.loops[instruction] = nodes_[control].level;
    return result;
  }

 private:
  // The first nodes are the kernel's values. The others stand for control flow, or for a variable at one point.
  using NodeId = u32;
  struct Node {
    Uniformity level = Uniformity::group;
    /// For control flow, the condition that made it diverge.
    Location cause;
    std::vector<NodeId> dependents;
  };
  /// What decides whether invocations leave a block early.
  struct Exits {
    NodeId by_continue;
    NodeId by_return;
  };
  /// For each variable that a branch or loop assigns, the join of its values at the ends of that construct.
  using Merges = std::map<u32, NodeId>;
  struct Loop {
    NodeId control;
    const Merges& merges;
    std::vector<u32> changed;
  };

  NodeId new_node() {
    if (nodes_.size() > 4 * std::size_t{kMaxInstructions}) {
      throw kernel_error(kernel_, {}, "assigns too many variables in branches and loops that are too deeply nested");
    }
    nodes_.emplace_back();
    return static_cast<NodeId>(nodes_.size() - 1);
  }
  void feed(NodeId from, NodeId to) {
    if (from != agreed_) nodes_[from].dependents.push_back(to);
  }
  NodeId join(NodeId first, NodeId second) {
    if (first == agreed_ || first == second) return second;
    if (second == agreed_) return first;
    const NodeId both = new_node();
    feed(first, both);
    feed(second, both);
    return both;
  }
  NodeId condition_of(const Instruction& instruction) {
    const NodeId condition = new_node();
    nodes_[condition].cause = instruction.location;
    for (const ValueId operand : instruction.operands) feed(operand, condition);
    return condition;
  }

  void assign(u32 variable, NodeId value) {
    current_[variable] = value;
    if (loop_ != nullptr) loop_->changed.push_back(variable);
  }
  Merges merges_of(const Instruction& construct) {
    Merges merges;
    for (const Block& block : construct.blocks) {
      walk(block, [&](const Instruction& inner) {
        if (inner.op == Op::variable_store && !merges.contains(inner.target)) merges[inner.target] = new_node();
      });
    }
    return merges;
  }
  void end_turn() {
    for (const u32 variable : loop_->changed) feed(current_[variable], loop_->merges.at(variable));
    loop_->changed.clear();
  }

  Exits visit(const Block& block, NodeId control) {
    Exits exits{agreed_, agreed_};
    for (const Instruction& instruction : block) {
      const Exits inner = visit(instruction, control);
      exits = {join(exits.by_continue, inner.by_continue), join(exits.by_return, inner.by_return)};
      control = join(control, join(inner.by_continue, inner.by_return));
    }
    return exits;
  }

  Exits visit(const Instruction& instruction, NodeId control) {
    switch (instruction.op) {
      case Op::if_: return visit_branch(instruction, control);
      case Op::for_:
      case Op::loop: return visit_loop(instruction, control);
      case Op::break_:
        feed(control, loop_->control);
        end_turn();
        break;
      case Op::continue_: end_turn(); return {control, agreed_};
      case Op::return_: return {agreed_, control};
      case Op::variable_store: assign(instruction.target, join(instruction.operands[0], control)); break;
      case Op::variable_load: feed(current_[instruction.target], instruction.result); break;
      default:
        if (is_group_operation(instruction.op) || is_subgroup_operation(instruction.op))
          meetings_.emplace_back(&instruction, control);
        if (instruction.op == Op::tile_multiply) products_.push_back(&instruction);
        if (instruction.result != kNoValue) define(instruction);
    }
    return {agreed_, agreed_};
  }

  Exits visit_branch(const Instruction& branch, NodeId control) {
    const NodeId inside = join(control, condition_of(branch));
    const Merges merges = merges_of(branch);
    Merges before;
    for (const auto& [variable, merge] : merges) before[variable] = current_[variable];
    Exits exits{agreed_, agreed_};
    for (const Block& block : branch.blocks) {
      const Exits inner = visit(block, inside);
      exits = {join(exits.by_continue, inner.by_continue), join(exits.by_return, inner.by_return)};
      // What a block that ends in a jump assigned has gone to its loop, and never reaches the code after the branch.
      const bool falls_through = block.empty() || !is_jump(block.back().op);
      for (const auto& [variable, merge] : merges) {
        if (falls_through) feed(current_[variable], merge);
        assign(variable, before[variable]);
      }
    }
    for (const auto& [variable, merge] : merges) assign(variable, merge);
    return exits;
  }

  Exits visit_loop(const Instruction& instruction, NodeId control) {
    const Merges merges = merges_of(instruction);
    Loop loop{new_node(), merges, {}};
    loops_.emplace_back(&instruction, loop.control);
    feed(control, loop.control);
    feed(condition_of(instruction), loop.control);
    if (instruction.op == Op::for_) {
      feed(instruction.operands[0], instruction.result);
      feed(instruction.operands[2], instruction.result);
    }
    for (const auto& [variable, merge] : merges) feed(current_[variable], merge);

    Loop* const outer = std::exchange(loop_, &loop);
    NodeId by_return = agreed_;
    for (const Block& block : instruction.blocks) {
      for (const auto& [variable, merge] : merges) current_[variable] = merge;
      by_return = join(by_return, visit(block, loop.control).by_return);
      end_turn();
    }
    loop_ = outer;
    feed(by_return, loop.control);
    for (const auto& [variable, merge] : merges) assign(variable, merge);
    return {agreed_, by_return};
  }

  void define(const Instruction& instruction) {
    for (ValueId result = instruction.result; result < instruction.result + instruction.lanes; ++result) {
      nodes_[result].level = least_divergence(instruction);
      switch (instruction.op) {
        case Op::group_any:
        case Op::tile_multiply:
        case Op::subgroup_reduce:
        case Op::subgroup_ballot: break;
        case Op::subgroup_shuffle: feed(instruction.operands[1], result); break;
        default:
          for (const ValueId operand : instruction.operands) feed(operand, result);
          if (instruction.guard != kNoValue) feed(instruction.guard, result);
      }
    }
  }

  [[nodiscard]] Uniformity least_divergence(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::global_id:
      case Op::local_id: {
        const GroupSize size = kernel_.options.group_size;
        const u32 extent = instruction.immediate == 0 ? size.x : instruction.immediate == 1 ? size.y : size.z;
        return extent == 1 ? Uniformity::group : Uniformity::none;
      }
      case Op::load:
        return kernel_.memories[instruction.target].space == Space::local ? Uniformity::none : Uniformity::group;
      case Op::subgroup_id:
      case Op::subgroup_reduce:
      case Op::subgroup_ballot:
      case Op::subgroup_shuffle: return Uniformity::subgroup;
      case Op::tile_rows:
      case Op::tile_columns:
      case Op::tile_multiply:
      case Op::subgroup_lane:
      case Op::subgroup_inclusive_scan:
      case Op::subgroup_exclusive_scan: return Uniformity::none;
      default: return is_atomic(instruction.op) ? Uniformity::none : Uniformity::group;
    }
  }

  void flood() {
    std::vector<NodeId> pending;
    for (NodeId node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].level != Uniformity::group) pending.push_back(node);
    }
    // Only the nodes of conditions have a line so far, and those keep their own.
    std::vector<bool> is_condition(nodes_.size());
    for (NodeId node = 0; node < nodes_.size(); ++node) is_condition[node] = nodes_[node].cause.line != 0;
    while (!pending.empty()) {
      const Node& from = nodes_[pending.back()];
      pending.pop_back();
      for (const NodeId dependent : from.dependents) {
        Node& to = nodes_[dependent];
        if (to.level >= from.level) continue;
        to.level = from.level;
        if (!is_condition[dependent]) to.cause = from.cause;
        pending.push_back(dependent);
      }
    }
  }

  void check_meeting(const Instruction& instruction, const Node& control) const {
    const bool is_barrier = is_group_operation(instruction.op);
    if (control.level <= (is_barrier ? Uniformity::group : Uniformity::subgroup)) return;
    throw kernel_error(
        kernel_, instruction.location,
        fmt::format("all of a {} must reach this {} together, but the divergent condition at {} may "
                    "keep some from it",
                    is_barrier ? "group" : "subgroup", name_of(instruction.op), describe(kernel_, control.cause)));
  }

  void check_starts(const Instruction& product) const {
    if (std::max(nodes_[product.operands[0]].level, nodes_[product.operands[1]].level) == Uniformity::group) return;
    throw kernel_error(kernel_, product.location,
                       "all of a group must multiply the same tiles, but a stage may differ");
  }

  const Kernel& kernel_;
  std::vector<Node> nodes_;
  NodeId agreed_;
  /// For each variable, the node of what it holds at the instruction being visited.
  std::vector<NodeId> current_;
  Loop* loop_ = nullptr;
  std::vector<std::pair<const Instruction*, NodeId>> meetings_;
  std::vector<std::pair<const Instruction*, NodeId>> loops_;
  std::vector<const Instruction*> products_;
};

}  // namespace

Agreement analyse_uniformity(const Kernel& kernel) { return Analysis(kernel).run(); }

}  // namespace reprise::ir
