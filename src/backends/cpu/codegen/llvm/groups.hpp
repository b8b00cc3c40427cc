#pragma once

#include "backends/cpu/codegen/llvm/module.hpp"

namespace reprise::cpu::codegen {

/// Writes the body of the entry: a loop over its groups, each of which takes the plan's steps.
void write_groups(Module& module);

}  // namespace reprise::cpu::codegen
