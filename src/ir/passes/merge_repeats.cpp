#include "ir/passes/merge_repeats.hpp"

#include <array>
#include <map>
#include <numeric>

#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

class Merger {
 public:
  Merger(const Kernel& kernel, const FaultNotes& notes) : notes_(notes), renamed_(kernel.value_types.size()) {
    std::iota(renamed_.begin(), renamed_.end(), ValueId{0});
  }

  void merge(Block& block) {
    const std::size_t outer_seen = seen_order_.size();
    const std::size_t outer_held = held_order_.size();
    for (Instruction& instruction : std::exchange(block, {})) {
      for (ValueId& operand : instruction.operands) operand = renamed_[operand];
      if (instruction.guard != kNoValue) instruction.guard = renamed_[instruction.guard];
      if (is_repeat(instruction)) continue;
      // A later turn sees what an earlier one stored.
      if (is_loop(instruction.op)) forget_what_is_stored(instruction);
      for (Block& inner : instruction.blocks) merge(inner);
      block.push_back(std::move(instruction));
    }
    for (; seen_order_.size() > outer_seen; seen_order_.pop_back()) seen_.erase(seen_order_.back());
    for (; held_order_.size() > outer_held; held_order_.pop_back()) held_.erase(held_order_.back());
  }

 private:
  using Key = std::array<u64, 6>;

  static Key key_of(const Instruction& instruction) {
    Key key{(static_cast<u64>(instruction.op) << 8U) | static_cast<u64>(instruction.type),
            (u64{instruction.target} << 32U) | instruction.offset_bytes, instruction.immediate};
    std::ranges::copy(instruction.operands, key.begin() + 3);
    return key;
  }

  bool is_repeat(const Instruction& instruction) {
    if (instruction.op == Op::variable_store) hold(instruction.target, instruction.operands[0]);
    if (instruction.op == Op::variable_load) {
      const auto found = held_.find(instruction.target);
      if (found != held_.end()) {
        renamed_[instruction.result] = found->second;
        return true;
      }
      hold(instruction.target, instruction.result);
    }
    if (!is_source(instruction.op) && !is_arithmetic(instruction.op) && !notes_.is_note(instruction)) return false;
    const auto [entry, is_new] = seen_.try_emplace(key_of(instruction), instruction.result);
    if (is_new) seen_order_.push_back(entry);
    if (instruction.result != kNoValue) renamed_[instruction.result] = entry->second;
    return !is_new;
  }

  void hold(u32 variable, ValueId value) {
    held_[variable] = value;
    held_order_.push_back(variable);
  }

  void forget_what_is_stored(const Instruction& loop) {
    for (const Block& inner : loop.blocks) {
      walk(inner, [&](const Instruction& instruction) {
        if (instruction.op == Op::variable_store) held_.erase(instruction.target);
      });
    }
  }

  const FaultNotes& notes_;
  std::vector<ValueId> renamed_;
  // What a block adds to either table is forgotten at its end.
  std::map<Key, ValueId> seen_;
  std::vector<std::map<Key, ValueId>::iterator> seen_order_;
  std::map<u32, ValueId> held_;
  std::vector<u32> held_order_;
};

}  // namespace

void merge_repeats(Kernel& kernel, const FaultNotes& notes) { Merger(kernel, notes).merge(kernel.body); }

}  // namespace reprise::ir
