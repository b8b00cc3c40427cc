#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Turns each `assert_` into the note of a fault that carries its values.
void note_assertions(Kernel& kernel, FaultNotes& notes);

}  // namespace reprise::ir
