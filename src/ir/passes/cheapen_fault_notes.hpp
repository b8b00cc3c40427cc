#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Turns the notes in innermost loops into selects, which do not split a turn, and puts runs of the others behind one
/// branch that is never taken. No later pass may rely on `is_note`.
void cheapen_fault_notes(Kernel& kernel, const FaultNotes& notes);

}  // namespace reprise::ir
