#pragma once

// What planning knew of each step, beyond what a back end needs. The passes start from these and the plan.

#include <memory>
#include <optional>
#include <vector>

#include "runtime/kernel_cache.hpp"
#include "runtime/recording/dependencies.hpp"
#include "runtime/recording/tape.hpp"

namespace reprise::detail {

struct BufferNote {
  Extent extent;
  bool reads = false;
  /// The place of its address among the words of the launch, or of the loop's `enter`. Not set for a count.
  std::optional<u32> word = {};
  Node size_bytes = {};
  std::optional<u32> temporary = {};
};

struct StepNote {
  /// Null for a loop.
  std::shared_ptr<DeviceKernel> kernel = {};
  /// A loop's are its own, not its body's, and end with those that it swaps.
  std::vector<BufferNote> buffers = {};
  u32 swapped_pairs = 0;
  std::vector<StepNote> body = {};
  Variant variant = {};
};

/// Steps that print conflict in this, which keeps their messages in order.
inline constexpr Extent kMessages{~u64{0}, {0, 1}, true};

}  // namespace reprise::detail
