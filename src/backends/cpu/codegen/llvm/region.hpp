#pragma once

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

/// Writes one run of `code` for the lanes of `lanes.mask`. The values in `given` are not computed again.
void write_region(Lanes& lanes, const ir::Block& code, const std::map<ir::ValueId, Value>& given = {});

}  // namespace reprise::cpu::codegen
