#include "ir/effects.hpp"

#include <algorithm>
#include <map>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

using Definitions = std::vector<const Instruction*>;

// Each limit costs one more walk of the kernel, and real guards have one or two.
constexpr std::size_t kMostLimits = 8;

bool is_among(const std::vector<IdLimit>& limits, IdLimit limit) {
  return std::ranges::any_of(limits,
                             [&](IdLimit other) { return other.kind == limit.kind && other.value == limit.value; });
}

/// A launch is refused if such a conversion would lose anything.
bool narrows_size(const Instruction& instruction, const Definitions& definitions) {
  return instruction.op == Op::cast && instruction.type == ScalarType::u32 && !instruction.wraps &&
         definitions[instruction.operands[0]]->op == Op::memory_size;
}

/// Whether `instruction` is a conversion that keeps every value that is not negative.
bool widens(const Instruction& instruction, const Definitions& definitions) {
  if (instruction.op != Op::cast || !is_integer(instruction.type)) return false;
  const ScalarType from = definitions[instruction.operands[0]]->type;
  const bool has_room = size_bytes(instruction.type) + (is_unsigned(instruction.type) ? 1 : 0) > size_bytes(from);
  return (is_integer(from) && has_room) || narrows_size(instruction, definitions);
}

const Instruction& before_widening(ValueId value, const Definitions& definitions) {
  while (widens(*definitions[value], definitions)) value = definitions[value]->operands[0];
  return *definitions[value];
}

bool is_own_id(ValueId value, const Definitions& definitions) {
  const Instruction& source = before_widening(value, definitions);
  return source.op == Op::global_id && source.immediate == 0;
}

/// The limit under which `id < limit` is true, or `limit <= id` false.
std::optional<IdLimit> limit_of(const Instruction& comparison, const Kernel& kernel, const Definitions& definitions) {
  if (comparison.op != Op::less && comparison.op != Op::less_equal) return std::nullopt;
  const std::size_t id_side = comparison.op == Op::less ? 0 : 1;
  const Instruction& id = *definitions[comparison.operands[id_side]];
  if (!is_integer(id.type)) return std::nullopt;
  // An id under the limit fits the limit's type, so converting it to that type loses nothing.
  if (!is_own_id(id.op == Op::cast ? id.operands[0] : comparison.operands[id_side], definitions)) return std::nullopt;

  const Instruction& limit = before_widening(comparison.operands[1 - id_side], definitions);
  if (limit.op == Op::constant) {
    const bool is_negative = is_signed(limit.type) && sign_extend(limit.immediate, limit.type) < 0;
    return IdLimit{IdLimit::Kind::constant, is_negative ? 0 : limit.immediate};
  }
  if (limit.op == Op::memory_size && kernel.memories[limit.target].space == Space::buffer) {
    return IdLimit{IdLimit::Kind::buffer_size, kernel.memories[limit.target].parameter};
  }
  if (limit.op == Op::argument && kernel.parameters[limit.target].type == element_type(limit.type)) {
    return IdLimit{IdLimit::Kind::scalar, limit.target};
  }
  return std::nullopt;
}

/// Follows every path that an invocation under some limits can take, to see whether each stores its own element.
class OwnElementProof {
 public:
  OwnElementProof(const Kernel& kernel, const Definitions& definitions, u32 memory, const std::vector<IdLimit>& limits)
      : kernel_(kernel), definitions_(definitions), memory_(memory), limits_(limits), truths_(definitions.size()) {}

  bool holds() {
    Path path;
    path.stored_bytes.resize(kernel_.memories[memory_].element.size_bytes);
    follow(kernel_.body, path);
    may_end(path);
    return holds_;
  }

 private:
  using Truth = std::optional<bool>;

  struct Path {
    bool has_ended = false;
    std::vector<bool> stored_bytes;
    /// The bool variables that are known, which is how `&&` and `||` carry their results.
    std::map<u32, Truth> variables;
  };

  void may_end(const Path& path) {
    if (!path.has_ended && std::ranges::count(path.stored_bytes, false) != 0) holds_ = false;
  }

  void follow(const Block& block, Path& path) {
    for (const Instruction& instruction : block) {
      if (path.has_ended) return;
      if (instruction.op == Op::if_) {
        branch(instruction, path);
      } else if (is_loop(instruction.op)) {
        pass_over(instruction, path);
      } else if (instruction.op == Op::return_) {
        may_end(path);
        path.has_ended = true;
      } else if (instruction.op == Op::store) {
        store(instruction, path);
      } else if (instruction.op == Op::variable_store) {
        if (instruction.type == ScalarType::boolean)
          path.variables[instruction.target] = truths_[instruction.operands[0]];
      } else if (instruction.result != kNoValue && instruction.type == ScalarType::boolean) {
        truths_[instruction.result] =
            instruction.op == Op::variable_load ? path.variables[instruction.target] : truth_of(instruction);
      }
    }
  }

  void branch(const Instruction& instruction, Path& path) {
    if (const Truth taken = truths_[instruction.operands[0]]) return follow(instruction.blocks[*taken ? 0 : 1], path);
    Path other = path;
    follow(instruction.blocks[0], path);
    follow(instruction.blocks[1], other);
    if (other.has_ended) return;
    if (path.has_ended) path = other;
    for (std::size_t byte = 0; byte < path.stored_bytes.size(); ++byte) {
      if (!other.stored_bytes[byte]) path.stored_bytes[byte] = false;
    }
    for (auto& [variable, truth] : path.variables) {
      if (truth != other.variables[variable]) truth.reset();
    }
  }

  /// A loop may take no turn, so its stores count for nothing.
  void pass_over(const Instruction& loop, Path& path) {
    for (const Block& block : loop.blocks) {
      walk(block, [&](const Instruction& instruction) {
        if (instruction.op == Op::return_) may_end(path);
        if (instruction.op == Op::variable_store) path.variables.erase(instruction.target);
      });
    }
  }

  void store(const Instruction& instruction, Path& path) {
    if (instruction.target != memory_ || !is_own_id(instruction.operands[0], definitions_)) return;
    if (instruction.guard != kNoValue && truths_[instruction.guard] != true) return;
    const std::size_t end = std::size_t{instruction.offset_bytes} + instruction.lanes * size_bytes(instruction.type);
    for (std::size_t byte = instruction.offset_bytes; byte < std::min(end, path.stored_bytes.size()); ++byte) {
      path.stored_bytes[byte] = true;
    }
  }

  [[nodiscard]] Truth truth_of(const Instruction& instruction) const {
    const auto operand = [&](std::size_t index) { return truths_[instruction.operands[index]]; };
    switch (instruction.op) {
      case Op::constant: return instruction.immediate != 0;
      // Where this is false the invocation faults.
      case Op::check_axis: return true;
      case Op::bit_not: return operand(0) ? Truth(!*operand(0)) : std::nullopt;
      case Op::bit_and:
      case Op::bit_or: {
        const bool decisive = instruction.op == Op::bit_or;
        if (operand(0) == decisive || operand(1) == decisive) return decisive;
        return operand(0) && operand(1) ? Truth(!decisive) : std::nullopt;
      }
      default: {
        const std::optional<IdLimit> limit = limit_of(instruction, kernel_, definitions_);
        return limit && is_among(limits_, *limit) ? Truth(instruction.op == Op::less) : std::nullopt;
      }
    }
  }

  const Kernel& kernel_;
  const Definitions& definitions_;
  u32 memory_;
  const std::vector<IdLimit>& limits_;
  std::vector<Truth> truths_;
  bool holds_ = true;
};

/// The part of `limits` that is needed for the proof, if they suffice.
std::optional<std::vector<IdLimit>> needed_limits(const Kernel& kernel, const Definitions& definitions, u32 memory,
                                                  std::vector<IdLimit> limits) {
  if (!OwnElementProof(kernel, definitions, memory, limits).holds()) return std::nullopt;
  for (std::size_t index = limits.size(); index-- > 0;) {
    std::vector<IdLimit> fewer = limits;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (OwnElementProof(kernel, definitions, memory, fewer).holds()) limits = std::move(fewer);
  }
  return limits;
}

}  // namespace

Effects effects_of(const Kernel& kernel) {
  const Definitions definitions = definitions_of(kernel);
  Effects effects;
  effects.parameters.resize(kernel.parameters.size());
  ParameterEffects not_a_buffer;
  const auto effects_on = [&](u32 memory) -> ParameterEffects& {
    const Memory& target = kernel.memories[memory];
    return target.space == Space::buffer ? effects.parameters[target.parameter] : not_a_buffer;
  };

  std::vector<IdLimit> limits;
  walk(kernel.body, [&](const Instruction& instruction) {
    const Op op = instruction.op;
    if (is_access(op)) {
      effects_on(instruction.target).reads |= op != Op::store;
      effects_on(instruction.target).writes |= op != Op::load && op != Op::atomic_load;
    }
    if (narrows_size(instruction, definitions)) {
      effects_on(definitions[instruction.operands[0]]->target).narrows_size = true;
    }
    effects.needs_whole_groups |= is_group_operation(op) || is_subgroup_operation(op);
    if (instruction.type == ScalarType::u32) {
      if (op == Op::global_id) effects.narrows_global_id.at(instruction.immediate) = true;
      if (op == Op::group_id || op == Op::group_count) effects.narrows_group_id.at(instruction.immediate) = true;
    }
    const std::optional<IdLimit> limit = limit_of(instruction, kernel, definitions);
    if (limit && !is_among(limits, *limit) && limits.size() < kMostLimits) limits.push_back(*limit);
  });

  for (u32 index = 0; index < kernel.memories.size(); ++index) {
    const Memory& memory = kernel.memories[index];
    if (memory.space == Space::shared)
      effects.shared_bytes += (u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16;
    if (memory.space == Space::buffer && effects_on(index).writes) {
      effects_on(index).stores_own_element = needed_limits(kernel, definitions, index, limits);
    }
  }
  return effects;
}

}  // namespace reprise::ir
