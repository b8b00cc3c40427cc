#pragma once

#include "ir/passes/fault_notes.hpp"

namespace reprise::ir {

/// For a driver that gives a subgroup a budget of loop turns, and past it runs every loop once. An invocation that may
/// have looped ends with a loop of two turns, and faults if that took fewer.
void detect_cut_loops(Kernel& kernel, FaultNotes& notes);

}  // namespace reprise::ir
