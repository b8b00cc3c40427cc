#pragma once

// Where a kernel's arrays live, and the variables that outlast a region.

#include "backends/cpu/codegen/layout.hpp"
#include "backends/cpu/codegen/shapes.hpp"

namespace reprise::cpu::codegen {

/// A part of a thread's scratch memory.
struct Compartment {
  u64 offset_bytes = 0;
  /// From one vector's copy to the next. Zero if one copy serves all.
  u64 stride_bytes = 0;
};

struct ArrayPlace {
  Compartment compartment;
  /// Not zero for a local array that is on the stack instead, where LLVM may turn it into registers.
  u64 stack_bytes = 0;
  /// From a word of one lane's local array to the same word of the next lane's.
  u64 lane_stride_bytes = 0;
  /// What a lane's own offsets are multiplied by. It is the vector's width where the lanes' words alternate, so that
  /// one index for all of them is one vector in memory.
  u32 spread = 1;
};

struct Storage {
  /// For each memory but the buffers.
  std::vector<ArrayPlace> arrays;
  std::unordered_map<u32, Compartment> variables;
  /// Each group starts with this much of scratch memory zeroed.
  u64 zeroed_bytes = 0;
  u64 size_bytes = 0;
};

Storage plan_storage(const ir::Kernel& kernel, const Split& split, const VariableShapes& kept, const Layout& layout);

}  // namespace reprise::cpu::codegen
