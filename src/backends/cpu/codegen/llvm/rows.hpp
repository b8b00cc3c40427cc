#pragma once

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

/// A group, or several that the layout joins. All are `i64`.
struct Tile {
  std::array<Value, 3> group;
  /// The global id of its first invocation.
  std::array<Value, 3> start;
  /// The invocations that run, at least one on each axis.
  std::array<Value, 3> extents;
};

/// Runs a region for all of `tile`, a row at a time, and as much of each row as may be on the fast path.
void write_rows(Module& module, u32 region, const Tile& tile);

}  // namespace reprise::cpu::codegen
