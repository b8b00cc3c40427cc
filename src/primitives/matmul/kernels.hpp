#pragma once

#include "primitives/matmul/product_call.hpp"
#include "primitives/matmul/variants.hpp"

namespace reprise::primitives {

void launch(const Stream& stream, const Matmul& product, const Streamed& shape, const Partition& partition);
void launch(const Stream& stream, const Matmul& product, const Tiled& shape, const Partition& partition);

/// Narrow integers are widened on their way into tiles.
ScalarType tile_type_of(ScalarType type);
/// The most shared memory that the kernel declares, for tiles of `type`.
u64 shared_bytes(const Tiled& shape, ScalarType type);
u64 shared_bytes(const Streamed& shape, ScalarType type, u32 subgroup_size);

/// A new buffer of the accumulator's type with `b`, after its fused work, as `(batch, panel, inner, width)`. The last
/// panel is padded with zeros. Where `b` is known to be one for all batches, it is packed once.
Matrix pack_b(const Stream& stream, const Matmul& product, u32 width, u32 group_size);

/// The same product, with a new `a` that has had its fused work and whose columns are adjacent elements.
Matmul with_a_turned(const Stream& stream, const Matmul& product);

/// Adds up `splits` partial results, which are `product.a`, `rows * columns` apart, and finishes the product.
void add_splits(const Stream& stream, const Matmul& product, u32 splits);

}  // namespace reprise::primitives
