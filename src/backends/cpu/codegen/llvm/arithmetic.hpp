#pragma once

#include "backends/cpu/codegen/llvm/writer.hpp"
#include "ir/evaluate.hpp"

namespace reprise::cpu::codegen {

/// Any operation that `expand_math` leaves, on scalars or vectors. No operand makes it trap or give poison, so it may
/// run on whatever inactive lanes hold.
Value write_arithmetic(Writer& writer, const ir::Operation& operation, const std::vector<Value>& operands);

}  // namespace reprise::cpu::codegen
