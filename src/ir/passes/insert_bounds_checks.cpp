#include "ir/passes/insert_bounds_checks.hpp"

#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;

/// Whether `count` elements from `index` lie within the memory.
ValueId is_in_range(Builder& builder, u32 memory, ValueId index, u32 count) {
  ValueId limit = builder.define({.op = Op::memory_size, .type = kU64, .target = memory});
  if (count > 1) {
    // Taken from the size, since adding to the index could wrap.
    const ValueId further = builder.constant(kU64, count - 1);
    limit = builder.binary(Op::subtract, builder.binary(Op::max, limit, further), further);
  }
  return builder.compare(Op::less, builder.cast(kU64, index), limit);
}

ValueId is_aligned(Builder& builder, const Instruction& access, u32 alignment_bytes) {
  const Memory memory = builder.kernel().memories[access.target];
  ValueId start = builder.constant(kU32, access.offset_bytes);
  if (memory.space == Space::buffer) {
    const ValueId address = builder.define({.op = Op::memory_address, .type = kU64, .target = access.target});
    start = builder.binary(Op::add, builder.cast(kU32, address), start);
  }
  const ValueId index = builder.cast(kU32, access.operands[0]);
  const ValueId offset = builder.binary(Op::multiply, index, builder.constant(kU32, memory.element.size_bytes));
  const ValueId address = builder.binary(Op::add, start, offset);
  const ValueId excess = builder.binary(Op::bit_and, address, builder.constant(kU32, alignment_bytes - 1));
  return builder.compare(Op::equal, excess, builder.constant(kU32, 0));
}

void check_access(Builder& builder, FaultNotes& notes, Instruction& access) {
  const ValueId index = access.operands[0];
  const auto require = [&](ValueId condition, FaultSite::Kind kind, u32 detail) {
    const auto if_guarded = [&](ValueId value) {
      return access.guard == kNoValue ? value : builder.binary(Op::bit_and, access.guard, value);
    };
    notes.note(builder, if_guarded(builder.unary(Op::bit_not, condition)),
               {kind, access.target, detail, access.location}, index);
    access.guard = if_guarded(condition);
  };
  const u32 width_bytes = access.lanes * size_bytes(access.type);
  const u32 element_bytes = builder.kernel().memories[access.target].element.size_bytes;
  const auto count = static_cast<u32>((u64{access.offset_bytes} + width_bytes + element_bytes - 1) / element_bytes);
  const FaultSite::Kind kind = access.op == Op::load    ? FaultSite::Kind::read
                               : access.op == Op::store ? FaultSite::Kind::write
                                                        : FaultSite::Kind::atomic;
  require(is_in_range(builder, access.target, index, count), kind, count);
  if (access.lanes > 1) require(is_aligned(builder, access, width_bytes), FaultSite::Kind::misaligned, width_bytes);
}

void check_axis(Builder& builder, FaultNotes& notes, const Instruction& check) {
  ValueId index = check.operands[0];
  ValueId extent = check.operands[1];
  if (builder.type_of(index) != kU32 || builder.type_of(extent) != kU32) {
    index = builder.cast(kU64, index);
    extent = builder.cast(kU64, extent);
  }
  builder.statement({.op = Op::less, .result = check.result, .operands = {index, extent}});
  ValueId failed = builder.unary(Op::bit_not, check.result);
  if (check.guard != kNoValue) failed = builder.binary(Op::bit_and, check.guard, failed);
  notes.note(builder, failed, {FaultSite::Kind::axis, check.target, static_cast<u32>(check.immediate), check.location},
             index, extent);
}

}  // namespace

void insert_bounds_checks(Kernel& kernel, FaultNotes& notes) {
  const bool is_checked = kernel.options.bounds == Bounds::on;
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    // Only `hoist_bounds_checks` may say that a branch is a shortcut: taken on trust, that would defeat the checks.
    if (instruction.op == Op::if_) instruction.immediate = 0;
    if (instruction.op != Op::check_axis) {
      if (is_checked && is_access(instruction.op)) check_access(builder, notes, instruction);
      builder.append(std::move(instruction));
    } else if (is_checked) {
      check_axis(builder, notes, instruction);
    } else {
      builder.statement({.op = Op::constant, .result = instruction.result, .immediate = 1});
    }
  });
}

}  // namespace reprise::ir
