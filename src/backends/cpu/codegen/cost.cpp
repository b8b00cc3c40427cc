#include "backends/cpu/codegen/cost.hpp"

#include <algorithm>
#include <cmath>

#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

// For one vector. They only have to tell a launch that is not worth waking a thread for from one that is.
constexpr f64 kOperationNanoseconds = 0.15;
constexpr f64 kAccessNanoseconds = 0.5;
constexpr f64 kLaneAccessNanoseconds = 0.5;
constexpr f64 kLaneAtomicNanoseconds = 2;
constexpr f64 kGuessedTurns = 16;
constexpr f64 kMostNanoseconds = 1e12;

class Estimator {
 public:
  explicit Estimator(const Plan& plan) : plan_(plan) {}

  f64 of_steps(const std::vector<Step>& steps) {
    f64 total = 0;
    for (const Step& step : steps) {
      if (step.kind == Step::Kind::region) {
        const RegionPlan& region = plan_.regions[step.region];
        total += region.fast_path ? of_block(region.fast_path->code, region.fast_shapes)
                                  : of_block(plan_.split.regions[step.region], region.shapes);
      }
      const f64 turns = step.kind == Step::Kind::for_ || step.kind == Step::Kind::loop ? unknown_turns() : 1;
      for (const std::vector<Step>& inner : step.blocks) total += turns * of_steps(inner);
    }
    return std::min(total, kMostNanoseconds);
  }

  bool has_unbounded_loop = false;

 private:
  f64 unknown_turns() {
    has_unbounded_loop = true;
    return kGuessedTurns;
  }

  f64 turns_of(const ir::Instruction& loop, const Shapes& shapes) {
    if (loop.op == Op::loop) return unknown_turns();
    std::array<f64, 3> range{};
    for (std::size_t operand = 0; operand < range.size(); ++operand) {
      const std::optional<u64> bits = shapes.constant(loop.operands[operand]);
      if (!bits) return unknown_turns();
      range[operand] =
          ir::is_signed(loop.type) ? static_cast<f64>(ir::sign_extend(*bits, loop.type)) : static_cast<f64>(*bits);
    }
    return range[2] == 0 ? 0 : std::max(0.0, std::ceil((range[1] - range[0]) / range[2]));
  }

  f64 of_block(const ir::Block& block, const Shapes& shapes) {
    f64 total = 0;
    for (const ir::Instruction& instruction : block) {
      const Op op = instruction.op;
      if (ir::is_atomic(op)) {
        total += kLaneAtomicNanoseconds * plan_.layout.width;
      } else if (ir::is_access(op)) {
        total += shapes.of(instruction.operands[0]).is_varying() ? kLaneAccessNanoseconds * plan_.layout.width
                                                                 : kAccessNanoseconds;
      } else if (!ir::is_source(op)) {
        total += kOperationNanoseconds;
      }
      const f64 turns = ir::is_loop(op) ? turns_of(instruction, shapes) : 1;
      for (const ir::Block& inner : instruction.blocks) total += turns * of_block(inner, shapes);
    }
    return std::min(total, kMostNanoseconds);
  }

  const Plan& plan_;
};

}  // namespace

Cost estimate_cost(const Plan& plan) {
  Estimator estimator(plan);
  const f64 nanoseconds = estimator.of_steps(plan.split.steps) * plan.layout.vectors_in_group();
  return {std::max<u64>(static_cast<u64>(nanoseconds), 1), estimator.has_unbounded_loop};
}

}  // namespace reprise::cpu::codegen
