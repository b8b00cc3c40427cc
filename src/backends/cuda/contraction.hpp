#pragma once

// Left to itself, the compiler fuses a product and a sum only where its other passes have put them in one block. The
// same code could then round in two ways, alone and as part of a kernel that a recording's optimiser made.

#include "ir/definitions.hpp"
#include "ir/tiles.hpp"

namespace reprise::cuda {

/// Whether `fuse_multiply_add` decides what is fused, and the compiler may fuse nothing more. Kernels with tiles or
/// eager loads never become part of another, so they keep what the compiler finds.
inline bool has_fixed_contraction(const ir::Kernel& kernel) {
  return kernel.options.math == Math::standard && !contains(kernel.body, [](const ir::Instruction& it) {
           return (it.op >= ir::Op::tile_index && it.op <= ir::Op::native) ||
                  (it.op == ir::Op::load && it.immediate == ir::kIsEager);
         });
}

}  // namespace reprise::cuda
