#pragma once

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

// Each uses the widest instructions that the shape of its index allows. An inactive lane's index is never followed.
void write_load(Lanes& lanes, const ir::Instruction& load);
void write_store(Lanes& lanes, const ir::Instruction& store);
void write_atomic(Lanes& lanes, const ir::Instruction& atomic);

}  // namespace reprise::cpu::codegen
