#pragma once

// What a kernel does to its arguments and asks of a device, derived from its IR.

#include <array>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// An upper limit on `global_id(0)` that the host can work out from a launch's arguments.
struct IdLimit {
  enum class Kind : u8 {
    constant,     ///< `value` itself.
    buffer_size,  ///< The number of elements in buffer parameter `value`.
    scalar,       ///< Integer parameter `value`, or 0 if it is negative.
  };
  Kind kind = Kind::constant;
  u64 value = 0;
};

struct ParameterEffects {
  /// Loads and atomics. Asking for the size is no read.
  bool reads = false;
  bool writes = false;
  /// If set, each invocation whose `global_id(0)` is under all these limits stores that whole element, or faults.
  std::optional<std::vector<IdLimit>> stores_own_element;
  /// The kernel takes this buffer's size as a u32, so a larger buffer must be refused.
  bool narrows_size = false;
};

struct Effects {
  std::vector<ParameterEffects> parameters;
  /// Barriers or subgroup operations: the launch must be of whole groups.
  bool needs_whole_groups = false;
  /// For each axis, whether the kernel takes its global id, or its group id or count, as a u32.
  std::array<bool, 3> narrows_global_id{};
  std::array<bool, 3> narrows_group_id{};
  /// With each array padded to 16 bytes.
  u64 shared_bytes = 0;
};

Effects effects_of(const Kernel& kernel);

}  // namespace reprise::ir
