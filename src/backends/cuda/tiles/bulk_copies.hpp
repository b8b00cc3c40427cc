#pragma once

// Whole tiles, copied by the tensor memory accelerator of sm_90.
//
// A replay's addresses are known only on the device, so each group makes its own tensor maps. A map has the whole
// buffer on its first axis, and a tile's rows and panels on two more, which overlap the first. So it depends only on
// the buffer and the row stride, and a tile's one coordinate is the index of its first element.

#include "ir/kernel.hpp"

namespace reprise::cuda {

/// Takes up the `tile_copy` instructions that repay a map: those in a loop that keeps their row stride, of tiles that
/// `wgmma` reads. It follows `use_tensor_cores`. No buffer that the kernel writes may overlap another.
void copy_in_bulk(ir::Kernel& kernel, bool even_unasked);

/// How many maps the kernel makes.
u32 count_source_maps(const ir::Kernel& kernel);

}  // namespace reprise::cuda
