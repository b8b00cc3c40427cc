#pragma once

// Which invocations agree on each value, and so which reach an instruction together.

#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// From the most agreement to the least.
enum class Uniformity : u8 { group, subgroup, none };

struct Agreement {
  /// For each value, who is sure to agree on it, among the invocations that compute it together.
  std::vector<Uniformity> values;
  /// For each `for_` and `loop`, who is sure to begin each of its turns together.
  std::unordered_map<const Instruction*, Uniformity> loops;
};

/// Takes a well-formed kernel. Throws `compile_failed` for a barrier that only some of a group may reach, or a subgroup
/// operation that only some of a subgroup may.
Agreement analyse_uniformity(const Kernel& kernel);

}  // namespace reprise::ir
