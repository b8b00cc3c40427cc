#pragma once

#include "ir/kernel.hpp"

namespace reprise::cuda {

/// Turns the tile instructions of 16-bit floats into `Native` ones: `wgmma` if `has_warp_groups` and the sums have
/// enough rows, and else `ldmatrix` and `mma.sync`. Those of a type are left if any has too few sums for its warps.
void use_tensor_cores(ir::Kernel& kernel, bool has_warp_groups);

/// Fences ordinary stores into the tiles that `wgmma` reads. Background copies get no fence, which would wait for the
/// later stages too. It follows `copy_in_background`.
void publish_stores(ir::Kernel& kernel);

/// Whether there is any `wgmma`, which needs the architecture `sm_90a`.
bool uses_warp_groups(const ir::Kernel& kernel);

}  // namespace reprise::cuda
