#pragma once

// Loops over the host's cores.

#include <reprise/detail/function_ref.hpp>
#include <reprise/types.hpp>

namespace reprise::graph {

/// Calls `body(begin, end)` for each block of `block_size` numbers below `count`, the earlier blocks first, and throws
/// what one of the calls threw. A single block runs on the calling thread.
void for_each_block(u64 count, u64 block_size, detail::FunctionRef<void(u64, u64)> body);

/// The threads that `for_each_block` uses at most.
u32 host_threads();

}  // namespace reprise::graph
