#pragma once

#include "backends/cpu/codegen/llvm/addresses.hpp"

namespace reprise::cpu::codegen {

/// Asks for what `access` will need later, where the CPU's own prefetcher would not: in a sweep with long steps, and
/// for the next group of a kernel that leaves memory idle while it passes barriers.
void prefetch(Lanes& lanes, const ir::Instruction& access, Addresses& addresses);

}  // namespace reprise::cpu::codegen
