#pragma once

// How far along a row a guess of `derive_shape` holds.

#include "backends/cpu/codegen/llvm/writer.hpp"
#include "ir/evaluate.hpp"

namespace reprise::cpu::codegen {

/// A linear value, by its first lane.
struct Progression {
  Value first;
  i64 stride = 0;
};

struct Reach {
  /// A bool: whether the guess holds at all.
  Value starts;
  /// An `i64`: for how many invocations after the first it does, if it starts.
  Value further;
};

Reach reach_of(Writer& writer, const ir::Operation& operation, const std::vector<Progression>& operands);

/// A bool: whether `reach` covers a vector.
Value covers(Writer& writer, const Reach& reach, u32 width);

}  // namespace reprise::cpu::codegen
