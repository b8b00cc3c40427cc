#include "backends/cpu/codegen/llvm/groups.hpp"

#include "backends/cpu/codegen/llvm/countdown.hpp"
#include "backends/cpu/codegen/llvm/rows.hpp"

namespace reprise::cpu::codegen {
namespace {

class StepWriter {
 public:
  /// Where each jump goes.
  struct Targets {
    Label break_ = 0;
    Label continue_ = 0;
    Label return_ = 0;
  };

  StepWriter(Module& module, const Tile& tile) : module_(module), w_(module.writer), tile_(tile) {}

  void write(const std::vector<Step>& steps, const Targets& targets) {
    for (const Step& step : steps) {
      switch (step.kind) {
        case Step::Kind::region: write_rows(module_, step.region, tile_); break;
        case Step::Kind::if_:
          w_.if_else(
              operand(step, 0), [&] { write(step.blocks[0], targets); }, [&] { write(step.blocks[1], targets); });
          break;
        case Step::Kind::for_:
        case Step::Kind::loop: write_loop(step, targets.return_); break;
        case Step::Kind::break_: write_jump(step, targets.break_); break;
        case Step::Kind::continue_: write_jump(step, targets.continue_); break;
        case Step::Kind::return_: write_jump(step, targets.return_); break;
      }
    }
  }

 private:
  Value operand(const Step& step, std::size_t index) { return w_.get(module_.group_variable(step.variables[index])); }

  void write_jump(const Step& jump, Label to) {
    const Value is_taken = operand(jump, 0);
    w_.set(module_.group_variable(jump.variables[0]), w_.constant(kBool, 0));
    w_.leave_unless(w_.invert(is_taken), to);
  }

  void write_loop(const Step& loop, Label return_) {
    const Targets targets{w_.label(), w_.label(), return_};
    std::optional<Countdown> countdown;
    if (loop.kind == Step::Kind::for_) {
      const std::array range{operand(loop, 0), operand(loop, 1), operand(loop, 2)};
      countdown.emplace(w_, module_.plan.kernel.variables[loop.variables[3]], range[0], range[1], range[2]);
      w_.set(module_.group_variable(loop.variables[3]), range[0]);
      w_.leave_unless(countdown->starts(), targets.break_);
    }
    const Label head = w_.label();
    w_.begin(head);
    write(loop.blocks[0], targets);
    w_.begin(targets.continue_);
    if (countdown) {
      const Value step = operand(loop, 2);
      w_.set(module_.group_variable(loop.variables[3]), w_.binary("add", operand(loop, 3), step));
      w_.leave_unless(countdown->advance(), targets.break_);
    } else {
      write(loop.blocks[1], targets);
    }
    module_.poll();
    w_.jump(head);
    w_.begin(targets.break_);
  }

  Module& module_;
  Writer& w_;
  const Tile& tile_;
};

std::vector<Value> ids_of_first_group(Module& module) {
  Writer& w = module.writer;
  const Value first = Module::first_group();
  const Value zero = w.constant(kI64, 0);
  // A division would be a large part of a tiny launch.
  return w.choose(
      w.compare("ult", first, module.groups(0)), [&] { return std::vector{first, zero, zero}; },
      [&] {
        const Value row = w.binary("udiv", first, module.groups(0));
        return std::vector{w.binary("urem", first, module.groups(0)), w.binary("urem", row, module.groups(1)),
                           w.binary("udiv", row, module.groups(1))};
      });
}

/// `count` groups along the first axis, from `group`.
Tile tile_of(Module& module, const std::array<Value, 3>& group, const Value& count) {
  Writer& w = module.writer;
  const Layout& layout = module.plan.layout;
  Tile tile{.group = group};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    tile.start[axis] = w.binary("mul nuw nsw", group[axis], layout.extents[axis]);
    Value extent = w.constant(kI64, layout.extents[axis]);
    if (axis == 0 && layout.joins_groups) extent = w.binary("mul nuw nsw", count, extent);
    const bool is_whole = layout.has_whole_groups || extent.bits == 1U;
    tile.extents[axis] =
        is_whole ? extent : w.intrinsic("umin", {extent, w.binary("sub", module.threads(axis), tile.start[axis])});
  }
  return tile;
}

void write_tile(Module& module, const Tile& tile) {
  Writer& w = module.writer;
  if (const u64 bytes = module.plan.storage.zeroed_bytes; bytes != 0) {
    w.call("llvm.memset.p0.i64", std::nullopt,
           {module.scratch({}, {}), w.constant(kI8, 0), w.constant(kI64, bytes), w.constant(kBool, 0)});
  }
  const Label done = w.label();
  StepWriter(module, tile).write(module.plan.split.steps, {.return_ = done});
  w.begin(done);
}

}  // namespace

void write_groups(Module& module) {
  Writer& w = module.writer;
  const std::vector<Value> first = ids_of_first_group(module);
  const std::array ids{w.slot(first[0]), w.slot(first[1]), w.slot(first[2])};
  const Slot left = w.slot(w.binary("sub", Module::end_group(), Module::first_group()));

  const Label head = w.label();
  w.begin(head);
  const std::array group{w.get(ids[0]), w.get(ids[1]), w.get(ids[2])};
  const Value groups_left = w.get(left);
  const Value count = module.plan.layout.joins_groups
                          ? w.intrinsic("umin", {groups_left, w.binary("sub", module.groups(0), group[0])})
                          : w.constant(kI64, 1);
  write_tile(module, tile_of(module, group, count));

  Value carry = count;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Value next = w.binary("add", group[axis], carry);
    const Value wraps = axis == 2 ? w.constant(kBool, 0) : w.compare("eq", next, module.groups(axis));
    w.set(ids[axis], w.select(wraps, w.constant(kI64, 0), next));
    carry = w.resize(wraps, 64);
  }
  w.set(left, w.binary("sub", groups_left, count));
  w.leave_unless(w.compare("eq", groups_left, count), head);
}

}  // namespace reprise::cpu::codegen
