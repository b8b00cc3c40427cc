#include "backends/cpu/codegen/llvm/rows.hpp"

#include <algorithm>
#include <set>

#include "backends/cpu/codegen/llvm/region.hpp"
#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

// Each time that the fast path is refused, twice as many vectors go by before it is tried again, up to this many.
constexpr u64 kMostVectorsBetweenTries = 16;
// A store across two cache lines costs about two. Aligning a run costs two turns of the general path.
constexpr u64 kLeastVectorsToAlign = 32;
constexpr u64 kCacheLineBytes = 64;

class Row {
 public:
  Row(Module& module, u32 region, const Tile& tile, Value y, Value z)
      : module_(module),
        w_(module.writer),
        layout_(module.plan.layout),
        code_(module.plan.split.regions[region]),
        plan_(module.plan.regions[region]),
        tile_(tile),
        length_(tile.extents[0]),
        y_(std::move(y)),
        z_(std::move(z)) {}

  void write() {
    if (!plan_.fast_path) return write_general(w_.constant(kI64, 0), length_);
    const Value one_vector = w_.constant(kI64, layout_.width);
    const Slot next = w_.slot(w_.constant(kI64, 0));
    const Slot patience = w_.slot(one_vector);
    const Label head = w_.label();
    w_.begin(head);
    const Value from = w_.get(next);
    Lanes probe(module_, plan_.shapes, position_at(from));
    const Value run = write_probe(probe, w_.binary("sub", length_, from));
    const Value lead = lead_of(probe, run);
    const Value is_aligned = w_.compare("eq", lead, 0);
    w_.if_else(
        w_.binary("and", is_aligned, w_.compare("ne", run, 0)),
        [&] {
          const Value to = w_.binary("add", from, run);
          write_fast(probe, from, to);
          w_.set(next, to);
          w_.set(patience, one_vector);
        },
        [&] {
          const Value count = w_.get(patience);
          const Value to = w_.intrinsic("umin", {w_.binary("add", from, w_.select(is_aligned, count, lead)), length_});
          write_general(from, to);
          w_.set(next, to);
          w_.set(patience, w_.intrinsic("umin", {w_.binary("shl", count, 1),
                                                 w_.constant(kI64, kMostVectorsBetweenTries * layout_.width)}));
        },
        Odds::likely);
    w_.leave_unless(w_.compare("uge", w_.get(next), length_), head);
  }

 private:
  Position position_at(const Value& x) {
    Position position{.group = tile_.group, .local = {x, y_, z_}};
    for (std::size_t axis = 0; axis < 3; ++axis)
      position.global[axis] = w_.binary("add", tile_.start[axis], position.local[axis]);
    const Value row = w_.binary("add", w_.binary("mul", z_, layout_.extents[1]), y_);
    const Value before = w_.binary("mul", row, layout_.vectors_in_row());
    position.vector = w_.binary("add", before, w_.binary("udiv", x, layout_.width));
    return position;
  }

  Value has_small_buffers() {
    std::set<u32> buffers;
    ir::walk(plan_.fast_path->code, [&](const ir::Instruction& instruction) {
      if (ir::is_access(instruction.op) || instruction.op == ir::Op::memory_size) buffers.insert(instruction.target);
    });
    return w_.at_entry([&] {
      Value are_small = w_.constant(kBool, 1);
      for (const u32 buffer : buffers)
        are_small = w_.binary("and", are_small, w_.compare("ult", module_.memory_size(buffer), kSmallBufferElements));
      return are_small;
    });
  }

  /// How many of the `left` invocations from the probe's own can take the fast path, in whole vectors.
  Value write_probe(Lanes& probe, const Value& left) {
    const FastPath& path = *plan_.fast_path;
    Value starts = has_small_buffers();
    Value further = w_.binary("sub", left, 1);
    for (const ir::Instruction* instruction : path.probe) {
      if (instruction->op == ir::Op::variable_load) {
        probe.define(instruction->result, w_.get(module_.group_variable(instruction->target)));
      } else {
        probe.compute_first(*instruction);
      }
      if (path.truths.contains(instruction->result))
        starts = w_.binary("and", starts, probe.first(instruction->result));
      if (!path.assumptions.contains(instruction->result)) continue;
      const Reach reach = probe.reach(*instruction);
      starts = w_.binary("and", starts, reach.starts);
      further = w_.intrinsic("umin", {further, reach.further});
    }
    const Value run = w_.binary("and", w_.binary("add", further, 1), ~u64{layout_.width - 1});
    return w_.select(starts, run, w_.constant(kI64, 0));
  }

  /// How many invocations should take the general path first, so that the rest of `run` stores whole cache lines.
  Value lead_of(const Lanes& probe, const Value& run) {
    const ir::Instruction* store = plan_.fast_path->aligned_store;
    Value none = w_.constant(kI64, 0);
    if (store == nullptr) return none;
    const u64 size_bytes = ir::size_bytes(store->type);
    const u64 unit = std::min<u64>(layout_.width, kCacheLineBytes / size_bytes);
    const Value address = w_.convert("ptrtoint", module_.memory_start(store->target, none), kI64);
    const Value start = w_.binary("udiv", address, size_bytes);
    const Value element = w_.binary("add", start, w_.resize(probe.first(store->operands[0]), 64));
    const Value lead = w_.binary("and", w_.binary("sub", none, element), unit - 1);
    return w_.select(w_.compare("uge", run, kLeastVectorsToAlign * layout_.width), lead, none);
  }

  void write_fast(const Lanes& probe, const Value& from, const Value& to) {
    w_.count(from, to, layout_.width, [&](const Value& x) {
      std::map<ir::ValueId, Value> assumed;
      for (const ir::Instruction* instruction : plan_.fast_path->probe) {
        const auto assumption = plan_.fast_path->assumptions.find(instruction->result);
        if (assumption == plan_.fast_path->assumptions.end() || !plan_.fast_shapes.values.contains(assumption->first))
          continue;
        Value value = probe.first(assumption->first);
        if (assumption->second != 0) {
          const Value moved = w_.binary("mul", w_.binary("sub", x, from), static_cast<u64>(assumption->second));
          value = w_.binary("add", value, w_.resize(moved, value.type.bits));
        }
        assumed[assumption->first] = value;
      }
      Lanes lanes(module_, plan_.fast_shapes, position_at(x));
      lanes.has_small_buffers = true;
      write_region(lanes, plan_.fast_path->code, assumed);
    });
  }

  void write_general(const Value& from, const Value& to) {
    w_.count(from, to, layout_.width, [&](const Value& x) {
      Lanes lanes(module_, plan_.shapes, position_at(x));
      if (layout_.has_partial_vectors()) {
        const Value left = w_.intrinsic("umin", {w_.binary("sub", to, x), w_.constant(kI64, layout_.width)});
        lanes.mask = w_.compare("slt", w_.ramp(kI32.times(layout_.width), 1), w_.resize(left, 32));
      }
      write_region(lanes, code_);
    });
  }

  Module& module_;
  Writer& w_;
  const Layout& layout_;
  const ir::Block& code_;
  const RegionPlan& plan_;
  const Tile& tile_;
  Value length_;
  Value y_;
  Value z_;
};

}  // namespace

void write_rows(Module& module, u32 region, const Tile& tile) {
  Writer& w = module.writer;
  const Value zero = w.constant(kI64, 0);
  w.count(zero, tile.extents[2], 1, [&](const Value& z) {
    w.count(zero, tile.extents[1], 1, [&](const Value& y) { Row(module, region, tile, y, z).write(); });
  });
}

}  // namespace reprise::cpu::codegen
