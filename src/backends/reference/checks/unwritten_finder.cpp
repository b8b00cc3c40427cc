#include "backends/reference/checks/unwritten_finder.hpp"

#include <algorithm>

#include "backends/reference/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "ir/op_classes.hpp"

namespace reprise::reference {
namespace {

using ir::Instruction;
using ir::Op;

/// `bits`, as those of a value of `type`. A bool depends on all of them.
u64 fit(u64 bits, ScalarType type) {
  return type == ScalarType::boolean ? std::min<u64>(bits, 1) : ir::truncate(bits, type);
}

}  // namespace

UnwrittenFinder::UnwrittenFinder(const ir::Kernel& kernel, std::span<const u64> arguments, GroupValues values,
                                 const ShadowMemory& shadow)
    : kernel_(kernel), values_(values), flags_(kernel.memories.size()) {
  for (std::size_t index = 0; index < flags_.size(); ++index) {
    const ir::Memory& memory = kernel.memories[index];
    Flags& flags = flags_[index];
    if (memory.space == ir::Space::buffer) {
      flags.start = shadow.flags_at(arguments[ir::first_word(kernel, memory.parameter)]);
      continue;
    }
    const u64 size_bytes = u64{memory.count} * memory.element.size_bytes;
    const bool is_local = memory.space == ir::Space::local;
    flags.stride = is_local ? size_bytes : 0;
    flags.storage.resize(size_bytes * (is_local ? values.width : 1));
    flags.start = flags.storage.data();
  }
}

void UnwrittenFinder::begin_group(u64 group) {
  group_ = group;
  for (Flags& flags : flags_) std::ranges::fill(flags.storage, 0);
  std::ranges::fill(variables_, Taint{});
}

UnwrittenFinder::Taint UnwrittenFinder::operand(const Instruction& instruction, std::size_t position,
                                                u32 invocation) const {
  if (taints_.empty() || position >= instruction.operands.size()) return {};
  return taints_[values_.index(instruction.operands[position], invocation)];
}

void UnwrittenFinder::define(ir::ValueId value, u32 invocation, const Taint& taint) {
  if (taints_.empty()) {
    if (taint.bits == 0) return;
    taints_.resize(values_.words.size());
    variables_.resize(kernel_.variables.size() * values_.width);
  }
  taints_[values_.index(value, invocation)] = taint.bits == 0 ? Taint{} : taint;
}

void UnwrittenFinder::use(const Taint& taint) {
  if (taint.bits != 0 && !finding_) finding_ = taint.source;
}

void UnwrittenFinder::step(const Instruction& instruction, std::span<const u32> active) {
  if (taints_.empty() || ir::is_access(instruction.op)) return;
  for (const u32 invocation : active) step(instruction, invocation);
}

void UnwrittenFinder::step(const Instruction& instruction, u32 invocation) {
  if (ir::is_arithmetic(instruction.op)) {
    define(instruction.result, invocation, after_arithmetic(instruction, invocation));
  } else if (instruction.op == Op::variable_load) {
    define(instruction.result, invocation, variables_[values_.index(instruction.target, invocation)]);
  } else if (instruction.op == Op::variable_store) {
    variables_[values_.index(instruction.target, invocation)] = operand(instruction, 0, invocation);
  } else if (instruction.op == Op::subgroup_shuffle) {
    use(operand(instruction, 1, invocation));
    const u32 from = invocation / kSubgroupSize * kSubgroupSize +
                     static_cast<u32>(values_.operand(instruction, 1, invocation) % kSubgroupSize);
    define(instruction.result, invocation, from < values_.width ? operand(instruction, 0, from) : Taint{});
  } else {
    for (std::size_t position = 0; position < instruction.operands.size(); ++position) {
      use(operand(instruction, position, invocation));
    }
  }
}

// A struct's members are taken from its words, and put there, by casts, shifts and masks, so those are followed bit by
// bit.
UnwrittenFinder::Taint UnwrittenFinder::after_arithmetic(const Instruction& instruction, u32 invocation) const {
  const Taint a = operand(instruction, 0, invocation);
  const Taint b = operand(instruction, 1, invocation);
  const Taint c = operand(instruction, 2, invocation);
  if ((a.bits | b.bits | c.bits) == 0) return {};
  const UnwrittenRead& source = (a.bits != 0 ? a : b.bits != 0 ? b : c).source;
  const auto moved = [&](u64 bits) { return Taint{bits, a.is_computed || b.is_computed, source}; };
  const auto value = [&](std::size_t position) { return values_.operand(instruction, position, invocation); };
  const ScalarType type = instruction.type;
  const ScalarType from = kernel_.value_types[instruction.operands[0]];
  switch (instruction.op) {
    case Op::bitcast: return a;
    case Op::bit_and: return moved((a.bits & (b.bits | value(1))) | (b.bits & value(0)));
    case Op::bit_or: return moved((a.bits & (b.bits | ~value(1))) | (b.bits & ~value(0)));
    case Op::select:
      if (a.bits == 0) return value(0) != 0 ? b : c;
      break;
    case Op::shift_left:
    case Op::shift_right:
      if (b.bits == 0) return moved(ir::evaluate({instruction.op, type}, a.bits, value(1)));
      break;
    case Op::cast:
      if (!ir::is_float(type) && !ir::is_float(from)) return moved(ir::evaluate({Op::cast, type, from}, a.bits));
      break;
    default: break;
  }
  return {fit(~u64{0}, type), true, source};
}

UnwrittenFinder::Taint UnwrittenFinder::load(const LaneAccess& access, const u8* flags) const {
  const Instruction& instruction = access.instruction;
  u64 bits = 0;
  for (u32 byte = 0; flags != nullptr && byte < ir::size_bytes(instruction.type); ++byte) {
    if (flags[byte] == 0) bits |= u64{0xff} << (8 * byte);
  }
  return {fit(bits, instruction.type),
          false,
          {{&instruction, group_ * values_.width + access.invocation}, access.offset_bytes}};
}

void UnwrittenFinder::access(const LaneAccess& access) {
  const Instruction& instruction = access.instruction;
  const u32 invocation = access.invocation;
  const Op op = instruction.op;
  const Flags& array = flags_[instruction.target];
  const bool has_flags = access.place != nullptr && array.start != nullptr;
  u8* flags = has_flags ? array.start + invocation * array.stride + access.offset_bytes : nullptr;
  const u32 size_bytes = ir::size_bytes(instruction.type);

  if (!taints_.empty() && instruction.guard != ir::kNoValue) use(taints_[values_.index(instruction.guard, invocation)]);
  if (access.place != nullptr) use(operand(instruction, 0, invocation));
  if (op == Op::store) {
    const Taint stored = operand(instruction, 1 + access.lane, invocation);
    // Memory without flags is the host's, where a print goes.
    if (access.place != nullptr && (stored.is_computed || !has_flags)) use(stored);
    for (u32 byte = 0; has_flags && byte < size_bytes; ++byte) {
      flags[byte] = static_cast<u8>(stored.bits >> (8 * byte)) == 0 ? 1 : 0;
    }
    return;
  }
  const Taint old = load(access, flags);
  define(instruction.result + access.lane, invocation, old);
  if (op == Op::load || op == Op::atomic_load || access.place == nullptr) return;
  use(operand(instruction, 1, invocation));
  use(operand(instruction, 2, invocation));
  if (op != Op::atomic_exchange) use(old);
  if (has_flags) std::fill_n(flags, size_bytes, 1);
}

}  // namespace reprise::reference
