#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Makes an invocation that has faulted leave its loops: the zero that a bad load gives could keep one going for ever.
/// A loop that a barrier or a subgroup operation depends on is left by a vote, so that none is stranded.
void end_loops_on_fault(Kernel& kernel, const FaultNotes& notes, const LoweringOptions& options);

}  // namespace reprise::ir
