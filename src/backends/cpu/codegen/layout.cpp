#include "backends/cpu/codegen/layout.hpp"

#include <algorithm>
#include <bit>

#include "ir/definitions.hpp"
#include "ir/math/expression.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::math::Expr;
using Sizes = std::array<u32, 3>;

constexpr u32 kLeastWidth = 4;

struct Mix {
  u64 instructions = 0;
  /// Those in a loop count many times.
  u64 float_operations = 0;
  u64 accesses = 0;

  void add(const ir::Block& block, u64 weight) {
    constexpr u64 kLoopWeight = 16;
    for (const Instruction& instruction : block) {
      instructions += ir::is_source(instruction.op) ? 0 : 1;
      float_operations += ir::is_arithmetic(instruction.op) && ir::is_float(instruction.type) ? weight : 0;
      accesses += ir::is_access(instruction.op) ? weight : 0;
      for (const ir::Block& inner : instruction.blocks) add(inner, ir::is_loop(instruction.op) ? kLoopWeight : weight);
    }
  }
};

/// Long chains of float operations leave a core waiting on their latency. A vector of two registers is two chains, but
/// takes twice as long to compile.
bool waits_on_arithmetic(const ir::Kernel& kernel) {
  constexpr u64 kLeastOperations = 64;
  constexpr u64 kLeastForEachAccess = 4;
  constexpr u64 kMostInstructions = 1000;
  Mix mix;
  mix.add(kernel.body, 1);
  return mix.instructions <= kMostInstructions &&
         mix.float_operations >= std::max(kLeastOperations, kLeastForEachAccess * mix.accesses);
}

bool is_subgroup_id(Op op) { return op == Op::subgroup_lane || op == Op::subgroup_id; }

Expr source(ir::Builder& builder, Op op, ScalarType type, u64 axis) {
  return {builder, builder.emit(op, type, {}, axis)};
}

void drop_single_axes(ir::Kernel& kernel, const Sizes& sizes, bool may_join) {
  ir::replace_instructions(kernel, [&](ir::Builder& builder, const Instruction& id) {
    const bool is_id = id.op == Op::local_id || id.op == Op::group_id || id.op == Op::global_id;
    if (!is_id || sizes[id.immediate] != 1) return ir::kNoValue;
    if (id.op == Op::local_id) return builder.constant(id.type, 0);
    return builder.emit(may_join ? Op::global_id : Op::group_id, id.type, {}, id.immediate);
  });
}

void compute_subgroup_ids(ir::Kernel& kernel, const Sizes& sizes, u32 subgroup) {
  ir::replace_instructions(kernel, [&](ir::Builder& builder, const Instruction& id) {
    if (!is_subgroup_id(id.op)) return ir::kNoValue;
    Expr index = source(builder, Op::local_id, id.type, 2);
    for (const u32 axis : {1U, 0U}) {
      const Expr start = index * sizes[axis];
      index = start + source(builder, Op::local_id, id.type, axis);
    }
    return (id.op == Op::subgroup_id ? index / subgroup : index & (subgroup - 1)).id();
  });
}

void flatten_ids(ir::Kernel& kernel, const Sizes& sizes) {
  ir::replace_instructions(kernel, [&](ir::Builder& builder, const Instruction& id) {
    if (id.op != Op::local_id && id.op != Op::global_id) return ir::kNoValue;
    const u64 axis = id.immediate;
    Expr local = source(builder, Op::local_id, ScalarType::u32, 0);
    if (axis != 0) local = local / (axis == 1 ? sizes[0] : sizes[0] * sizes[1]);
    local = ir::math::apply(Op::remainder, local, sizes[axis]).cast(id.type);
    return (id.op == Op::local_id ? local : source(builder, Op::group_id, id.type, axis) * sizes[axis] + local).id();
  });
}

}  // namespace

Layout lay_out(ir::Kernel& kernel, InstructionSet instructions) {
  const auto has = [&](bool (*is_kind)(Op)) {
    return ir::contains(kernel.body, [&](const Instruction& instruction) { return is_kind(instruction.op); });
  };
  const auto [x, y, z] = kernel.options.group_size;
  const Sizes sizes{x, y, z};
  Layout layout{.width = subgroup_size(instructions),
                .extents = sizes,
                .has_whole_groups = has(ir::is_group_operation) || has(ir::is_subgroup_operation)};
  const bool straddles = y * z > 1 && x % layout.width != 0;
  if (straddles && !layout.has_whole_groups) compute_subgroup_ids(kernel, sizes, layout.width);
  const bool sees_subgroups = has(ir::is_subgroup_operation) || has(is_subgroup_id);
  // One invocation with a loop is how a kernel asks for a plain thread.
  const bool is_thread = x * y * z == 1 && has(ir::is_loop);
  // A group may spin on what an earlier one writes, which could not go on in the same vector.
  const bool may_wait = ir::contains(kernel.body, [](const Instruction& loop) {
    return ir::is_loop(loop.op) && ir::contains(loop, [&](const Instruction& at) { return ir::is_atomic(at.op); });
  });
  const bool may_join = !layout.has_whole_groups && !may_wait && !sees_subgroups && !is_thread &&
                        std::ranges::count(kernel.memories, ir::Space::shared, &ir::Memory::space) == 0;
  drop_single_axes(kernel, sizes, may_join);
  layout.joins_groups = may_join && !ir::contains(kernel.body, [](const Instruction& id) {
                          return (id.op == Op::local_id || id.op == Op::group_id) && id.immediate == 0;
                        });

  if (straddles && layout.has_whole_groups && (sees_subgroups || x < kLeastWidth)) {
    flatten_ids(kernel, sizes);
    layout.extents = {x * y * z, 1, 1};
  }
  if (layout.joins_groups) {
    if (waits_on_arithmetic(kernel)) layout.width *= 2;
  } else if (layout.extents[0] == 1) {
    layout.width = 1;
  } else if (!sees_subgroups) {
    layout.width = std::clamp(std::bit_ceil(layout.extents[0]), kLeastWidth, layout.width);
  }
  return layout;
}

}  // namespace reprise::cpu::codegen
