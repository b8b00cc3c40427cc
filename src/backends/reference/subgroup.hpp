#pragma once

#include "ir/kernel.hpp"

namespace reprise::reference {

/// A shuffle, ballot, reduction or scan over the `count` invocations of one subgroup. Each array has a word for each of
/// them; `lanes` is a shuffle's second operand.
void run_in_subgroup(const ir::Instruction& instruction, u32 count, const u64* given, const u64* lanes, u64* result);

}  // namespace reprise::reference
