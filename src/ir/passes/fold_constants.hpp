#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Computes integer and bool operations on constants, applies their identities, and settles constant branches and
/// guards. Floats are left to the device.
void fold_constants(Kernel& kernel, const FaultNotes& notes);

}  // namespace reprise::ir
