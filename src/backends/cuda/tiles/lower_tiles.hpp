#pragma once

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

constexpr bool has_tensor_cores(Architecture target) { return target >= 80; }

/// Whether `wgmma` may be used. Only sm_90 has it, and its code runs on no later card. The same goes for the tensor
/// maps that a kernel makes for its bulk copies.
/// Those have yet to beat `cp.async`, so a kernel gets them only if it asks, or with the last of these.
enum class WarpGroups : u8 { off, on, with_bulk_copies, with_all_bulk_copies };

/// Leaves no tile instruction but `await_copies`, and that only where the card copies in the background.
void lower_tiles(ir::Kernel& kernel, Architecture target, WarpGroups warp_groups);

}  // namespace reprise::cuda
