#include "backends/cuda/tiles/lower_tiles.hpp"

#include "backends/cuda/tiles/background_copies.hpp"
#include "backends/cuda/tiles/bulk_copies.hpp"
#include "backends/cuda/tiles/lagging_products.hpp"
#include "backends/cuda/tiles/tensor_cores.hpp"
#include "ir/passes/decline_tile_copies.hpp"
#include "ir/passes/expand_plain_tiles.hpp"
#include "ir/passes/settle_copies.hpp"

namespace reprise::cuda {
namespace {

/// Loads from shared memory overlap arithmetic only within straight code. This much is 32 KiB of instructions.
constexpr u32 kUnrolledProducts = 2048;

}  // namespace

void lower_tiles(ir::Kernel& kernel, Architecture target, WarpGroups warp_groups) {
  if (has_tensor_cores(target)) use_tensor_cores(kernel, warp_groups != WarpGroups::off);
  if (warp_groups >= WarpGroups::with_bulk_copies)
    copy_in_bulk(kernel, warp_groups == WarpGroups::with_all_bulk_copies);
  ir::decline_tile_copies(kernel);
  ir::expand_plain_tiles(kernel, kUnrolledProducts);
  has_tensor_cores(target) ? copy_in_background(kernel) : ir::settle_copies(kernel);
  publish_stores(kernel);
  finish_lagging_products(kernel);
}

}  // namespace reprise::cuda
