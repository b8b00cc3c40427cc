#pragma once

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

constexpr bool has_tensor_cores(Architecture target) { return target >= 80; }

/// Whether `wgmma` may be used. Only sm_90 has it, and its code runs on no later card.
enum class WarpGroups : u8 { off, on };

/// Leaves no tile instruction but `await_copies`, and that only where the card copies in the background.
void lower_tiles(ir::Kernel& kernel, Architecture target, WarpGroups warp_groups);

}  // namespace reprise::cuda
