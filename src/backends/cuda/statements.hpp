#pragma once

#include <string>
#include <vector>

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"
#include "runtime/backend.hpp"

namespace reprise::cuda {

/// A kernel's own code. It can use `launch`, `earlier` and, unless it is eager, `table`.
struct Statements {
  /// Fetches arguments, once for all of a thread's invocations.
  std::string arguments;
  /// One invocation, which can also use `group` and `groups`, with a number for each axis, and `shared_memory`.
  std::string invocation;
  u32 shared_bytes = 0;
  /// The parameters that it reads before it waits for earlier launches, if `launch.loads_early`. In order.
  std::vector<u32> early_buffers = {};
  /// The most such loads that one thread makes.
  u32 early_loads = 0;
};

/// `kernel` has had its halves widened.
Statements statements_of(const ir::Kernel& kernel, detail::Variant variant, Architecture target);

}  // namespace reprise::cuda
