#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// The `immediate` of an `if_` whose second block is right for every invocation, and whose first is only faster.
inline constexpr u64 kIsShortcut = 1;

/// Gives an innermost counted loop a second copy, without the checks that one test before the loop can pass for every
/// turn. Where that test fails the original runs, so faults are found as before. `fold_constants` should follow.
void hoist_bounds_checks(Kernel& kernel, const FaultNotes& notes);

}  // namespace reprise::ir
