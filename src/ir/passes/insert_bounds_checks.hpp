#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// Guards every access by its range and alignment, and turns `check_axis` into a comparison, noting each that fails.
/// With `Bounds::off` it only makes each `check_axis` true.
void insert_bounds_checks(Kernel& kernel, FaultNotes& notes);

}  // namespace reprise::ir
