#pragma once

#include <span>

#include "ir/kernel.hpp"

namespace reprise::reference {

/// One invocation's access to one lane, just before it happens.
struct LaneAccess {
  const ir::Instruction& instruction;
  /// The invocation's index in its group.
  u32 invocation = 0;
  u32 lane = 0;
  /// Null if the access touches nothing.
  const std::byte* place = nullptr;
  /// From the start of the array.
  u64 offset_bytes = 0;
};

/// An access, as a finding names it.
struct Deed {
  /// Null for none.
  const ir::Instruction* instruction = nullptr;
  /// The group's position in the order of running, times its width, plus the index in the group.
  u64 invocation = 0;
};

/// The interpreter's values, each with a word for every invocation of the running group.
struct GroupValues {
  std::span<const u64> words;
  u32 width = 0;

  [[nodiscard]] std::size_t index(ir::ValueId value, u32 invocation) const {
    return std::size_t{value} * width + invocation;
  }
  [[nodiscard]] const u64& operand(const ir::Instruction& instruction, std::size_t position, u32 invocation) const {
    return words[index(instruction.operands[position], invocation)];
  }
};

}  // namespace reprise::reference
