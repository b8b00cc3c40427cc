#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/codegen/generate.hpp"

namespace reprise::cpu::codegen {

/// The operation by which an atomic joins its operand to memory, if it does that.
std::optional<ir::Op> combination_of(ir::Op atomic);

/// The kernel's buffers are disjoint, and it has no dead code.
std::vector<Tally> find_tallies(const ir::Kernel& kernel);

}  // namespace reprise::cpu::codegen
