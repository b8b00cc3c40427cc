#include "ir/passes/detect_cut_loops.hpp"

#include "ir/math/expression.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

/// Back ends turn more into loops: `fmod`, and the writes that they retry until they succeed. Those are float atomics,
/// and writes to part of a word, which in an array of structs may be as wide as any field.
bool may_loop(const Kernel& kernel, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op != Op::store && !is_atomic(op)) return is_loop(op) || op == Op::fmod;
  const Memory& memory = kernel.memories[instruction.target];
  return (is_atomic(op) && is_float(instruction.type)) || size_bytes(instruction.type) * instruction.lanes < 4 ||
         (memory.space == Space::shared && memory.element.scalar == ScalarType::structure);
}

class Detector {
 public:
  Detector(Kernel& kernel, FaultNotes& notes) : kernel_(kernel), notes_(notes) {}

  void run() {
    probe_returns(kernel_.body);
    if (!has_looped_ || is_jump(kernel_.body.back().op)) return;
    Builder builder(kernel_, kernel_.body);
    probe(builder);
  }

 private:
  void probe_returns(Block& block) {
    for (Instruction& instruction : block) {
      has_looped_ = has_looped_ || may_loop(kernel_, instruction);
      for (Block& inner : instruction.blocks) probe_returns(inner);
    }
    if (!has_looped_ || block.empty() || block.back().op != Op::return_) return;
    block.pop_back();
    Builder builder(kernel_, block);
    probe(builder);
    builder.statement({.op = Op::return_});
  }

  void probe(Builder& builder) {
    // No launch has 2^50 groups, but the driver cannot know that, and so cannot unroll the loop.
    const math::Expr groups(builder, builder.emit(Op::group_count, ScalarType::u64, {}));
    const math::Expr two = (groups >> 50).cast(ScalarType::u32) + 2;
    const math::Variable turns(two.like(0));
    builder.loop([&] {
      if_(turns.get() >= two, [&] { builder.statement({.op = Op::break_}); });
      turns.set(turns.get() + 1);
    });
    notes_.note(builder, (turns.get() < two).id(), {.kind = FaultSite::Kind::loop_cut_short});
  }

  Kernel& kernel_;
  FaultNotes& notes_;
  bool has_looped_ = false;
};

}  // namespace

void detect_cut_loops(Kernel& kernel, FaultNotes& notes) { Detector(kernel, notes).run(); }

}  // namespace reprise::ir
