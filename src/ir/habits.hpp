#pragma once

// What decides whether a lowered kernel can become part of another.

#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

struct MemoryHabits {
  bool is_read = false;
  bool is_written = false;
  /// Each access stays within the element at `global_id(0)`.
  bool is_own = true;
  /// Each access is a plain load or store of one whole element, of 4 or 8 bytes.
  bool is_plain = true;
};

struct Habits {
  std::vector<MemoryHabits> memories;
  u64 instructions = 0;
  u64 shared_bytes = 0;
  /// It has tiles, fences, eager loads or `Math::fast`, or too much of something to be a part.
  bool must_stay_alone = false;
  /// It has shared arrays, barriers or subgroups, and so needs a group of just its own size.
  bool needs_own_group = false;
  /// It asks for an id that depends on its group's size.
  bool sees_groups = false;
  bool has_loops = false;
  bool computes_with_floats = false;
};

Habits habits_of(const Kernel& kernel);

}  // namespace reprise::ir
