#pragma once

// Cuts a kernel into regions with no barrier in them. Each runs for every invocation of a group before the next starts.

#include <vector>

#include "ir/kernel.hpp"

namespace reprise::cpu::codegen {

/// What a group does as one: a region, or a branch, loop or jump that has a barrier in its way.
struct Step {
  enum class Kind : u8 { region, if_, for_, loop, break_, continue_, return_ };
  Kind kind = Kind::region;
  u32 region = 0;
  /// Variables of the group: the condition of an `if_`; the begin, end, step and counter of a `for_`; the bool that
  /// says whether a jump is taken, which the jump clears.
  std::vector<u32> variables = {};
  std::vector<std::vector<Step>> blocks = {};
};

enum class Home : u8 {
  region,      ///< Lasts for one run of one region.
  invocation,  ///< Outlasts a region, in scratch memory.
  group,       ///< One for the group. All who store it store the same.
};

struct Split {
  std::vector<Step> steps;
  /// Each defines every value that it uses, so one id may be defined in several. A `return_` ends the region.
  std::vector<ir::Block> regions;
  /// For each of the kernel's variables.
  std::vector<Home> homes;
  std::vector<bool> starts_as_zero;
  /// For each memory, whether its contents may have to outlast a region.
  std::vector<bool> is_kept;
};

/// Takes the kernel's body, and adds variables. It follows `expand_group_any`.
Split split_at_barriers(ir::Kernel& kernel);

}  // namespace reprise::cpu::codegen
