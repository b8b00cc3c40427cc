#pragma once

// A second copy of a region, for the long runs of a row in which nothing unusual happens: every vector is full, every
// guess about ids holds, and every access at such an index is in range. One test before a run stands for all of that.

#include "backends/cpu/codegen/layout.hpp"
#include "backends/cpu/codegen/shapes.hpp"

namespace reprise::cpu::codegen {

/// The fast path also needs every buffer to have fewer elements than this. A 32-bit index can then be read as signed,
/// and lanes that lie on both sides of its wrap are still neighbours.
inline constexpr u64 kSmallBufferElements = (u64{1} << 31U) - (u64{1} << 24U);

struct FastPath {
  /// What the test computes, for the first invocation of a run. These point into the region.
  std::vector<const ir::Instruction*> probe;
  /// Of those, the values whose guesses must hold, and the bools that must be true.
  Assumptions assumptions;
  std::unordered_set<ir::ValueId> truths;
  /// A store of neighbouring elements, which long runs are shifted to align. The probe computes its index.
  const ir::Instruction* aligned_store = nullptr;
  ir::Block code;
};

/// Gives nothing where a copy would gain too little for its time to compile.
std::optional<FastPath> find_fast_path(ir::Kernel& kernel, const Split& split, const ir::Block& region,
                                       const Shapes& shapes, const Layout& layout);

}  // namespace reprise::cpu::codegen
