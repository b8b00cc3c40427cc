#pragma once

#include "graph/layout/body.hpp"

namespace reprise::graph::force {

/// The bodies' indices along a Hilbert curve through their bounding square or cube, so that any run of them is compact.
Buffer<u32> hilbert_order(const Stream& stream, const Buffer<const Body>& bodies, u32 dimensions);

}  // namespace reprise::graph::force
