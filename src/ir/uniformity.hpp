#pragma once

// Which invocations agree on each value, and so which reach an instruction together.

#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// From the most agreement to the least.
enum class Uniformity : u8 { group, subgroup, none };

/// For each value of a well-formed kernel, who is sure to agree on it, among the invocations that compute it together.
/// Throws `compile_failed` for a barrier that only some of a group may reach, or a subgroup operation that only some of
/// a subgroup may.
std::vector<Uniformity> analyse_uniformity(const Kernel& kernel);

}  // namespace reprise::ir
