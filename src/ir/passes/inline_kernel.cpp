#include "ir/passes/inline_kernel.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/op_classes.hpp"
#include "ir/passes/remove_returns.hpp"

namespace reprise::ir {
namespace {

constexpr bool is_wide_float(ScalarType type) { return is_float(type) && !is_half(type); }

/// The values that no compiler can work out, even by unrolling loops.
std::vector<bool> find_unknown_values(const Kernel& kernel) {
  std::vector<bool> values(kernel.value_types.size());
  std::vector<bool> variables(kernel.variables.size());
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    walk(kernel.body, [&](const Instruction& at) {
      const auto is_unknown = [&](ValueId value) -> bool { return values[value]; };
      if (at.op == Op::variable_store && is_unknown(at.operands[0]) && !variables[at.target]) {
        variables[at.target] = has_changed = true;
      }
      if (at.result == kNoValue) return;
      bool varies = at.op != Op::constant;
      if (is_arithmetic(at.op)) varies = std::ranges::any_of(at.operands, is_unknown);
      if (at.op == Op::for_) varies = is_unknown(at.operands[0]) || is_unknown(at.operands[2]);
      if (at.op == Op::variable_load) varies = variables[at.target];
      std::fill_n(values.begin() + at.result, at.lanes, varies);
    });
  }
  return values;
}

class Inliner {
 public:
  Inliner(Builder& builder, const Kernel& inner, const Inlining& inlining)
      : builder_(builder),
        inner_(inner),
        inlining_(inlining),
        values_(inner.value_types.size(), kNoValue),
        is_unknown_(find_unknown_values(inner)) {
    for (const ScalarType type : inner.variables) {
      variables_.push_back(builder.new_variable(type));
      builder.store_variable(variables_.back(), builder.constant(type, 0));
    }
  }

  void copy(const Block& block) {
    for (const Instruction& instruction : block) {
      const ValueId first = copy(instruction);
      if (instruction.result == kNoValue || instruction.op == Op::for_) continue;
      for (u32 lane = 0; lane < instruction.lanes; ++lane) {
        values_[instruction.result + lane] = brings_float(instruction) ? hidden(first + lane) : first + lane;
      }
    }
  }

 private:
  ValueId copy(const Instruction& original) {
    const Op op = original.op;
    if (op == Op::argument) return argument(original);
    if (op >= Op::global_id && op <= Op::local_id) {
      if (const ValueId id = inlining_.id(original); id != kNoValue) return builder_.cast(original.type, id);
    }
    Instruction made{op, original.type, original.lanes, original.wraps};
    made.offset_bytes = original.offset_bytes;
    made.immediate = original.immediate;
    if (original.guard != kNoValue) made.guard = values_[original.guard];
    for (const ValueId operand : original.operands) made.operands.push_back(values_[operand]);
    if (is_access(op) || op == Op::memory_size || op == Op::memory_address) made.target = memory(original.target);
    if (op == Op::variable_load || op == Op::variable_store) made.target = variables_[original.target];
    if (op == Op::for_) {
      made.result = values_[original.result] = static_cast<ValueId>(builder_.kernel().value_types.size());
      builder_.kernel().value_types.push_back(original.type);
    } else if (original.result != kNoValue) {
      return builder_.define(std::move(made));
    }
    for (const Block& block : original.blocks) made.blocks.push_back(builder_.nested([&] { copy(block); }));
    builder_.append(std::move(made));
    return kNoValue;
  }

  u32 memory(u32 index) {
    const auto [entry, is_new] = memories_.try_emplace(index);
    const Memory& original = inner_.memories[index];
    if (is_new && original.space == Space::buffer) {
      entry->second = inlining_.buffer(original.parameter);
    } else if (is_new) {
      entry->second = static_cast<u32>(builder_.kernel().memories.size());
      builder_.kernel().memories.push_back(original);
    }
    return entry->second;
  }

  ValueId argument(const Instruction& original) {
    ValueId bits = inlining_.word(original.target, original.offset_bytes / 8);
    if (const u32 shift = original.offset_bytes % 8 * 8; shift != 0) {
      bits = builder_.binary(Op::shift_right, bits, builder_.constant(ScalarType::u64, shift));
    }
    bits = builder_.cast(unsigned_of_size(size_bytes(original.type)), bits);
    return original.type == ScalarType::boolean ? builder_.cast(original.type, bits)
                                                : builder_.bitcast(original.type, bits);
  }

  [[nodiscard]] bool brings_float(const Instruction& original) const {
    if (inlining_.hidden_zero == kNoValue || !is_wide_float(original.type) || !is_unknown_[original.result]) {
      return false;
    }
    if (original.op == Op::cast || original.op == Op::bitcast) {
      return !is_wide_float(inner_.value_types[original.operands[0]]);
    }
    return original.op == Op::argument || is_access(original.op);
  }

  ValueId hidden(ValueId value) {
    const ScalarType type = builder_.type_of(value);
    const ScalarType bits = unsigned_of_size(size_bytes(type));
    const ValueId plain = builder_.bitcast(bits, value);
    return builder_.bitcast(type, builder_.binary(Op::bit_xor, plain, builder_.cast(bits, inlining_.hidden_zero)));
  }

  Builder& builder_;
  const Kernel& inner_;
  const Inlining& inlining_;
  std::vector<ValueId> values_;
  std::vector<bool> is_unknown_;
  std::vector<u32> variables_;
  std::map<u32, u32> memories_;
};

}  // namespace

void inline_kernel(Builder& builder, Kernel inner, const Inlining& inlining) {
  remove_returns(inner);
  Inliner(builder, inner, inlining).copy(inner.body);
}

}  // namespace reprise::ir
