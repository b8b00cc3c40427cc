#pragma once

#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// For each value, the instruction that defines it, or null. Good until the kernel's blocks change.
inline std::vector<const Instruction*> definitions_of(const Kernel& kernel) {
  std::vector<const Instruction*> definitions(kernel.value_types.size());
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.result == kNoValue) return;
    for (u32 lane = 0; lane < instruction.lanes; ++lane) definitions[instruction.result + lane] = &instruction;
  });
  return definitions;
}

/// Whether `test` holds of any instruction in `block`, at any depth.
template <class Test>
bool contains(const Block& block, const Test& test) {
  for (const Instruction& instruction : block) {
    if (test(instruction)) return true;
    for (const Block& inner : instruction.blocks) {
      if (contains(inner, test)) return true;
    }
  }
  return false;
}

/// The same of the blocks of `parent`.
template <class Test>
bool contains(const Instruction& parent, const Test& test) {
  for (const Block& inner : parent.blocks) {
    if (contains(inner, test)) return true;
  }
  return false;
}

}  // namespace reprise::ir
