#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Reuses a value that is already at hand: the same operation on the same operands, or what a variable is known to
/// hold. Drops a note whose condition was noted before, since only the first fault counts.
void merge_repeats(Kernel& kernel, const FaultNotes& notes);

}  // namespace reprise::ir
