#pragma once

#include "backends/cpu/codegen/plan.hpp"

namespace reprise::cpu::codegen {

struct Cost {
  /// See `GeneratedModule`.
  u64 group_nanoseconds = 1;
  bool has_unbounded_loop = false;
};

Cost estimate_cost(const Plan& plan);

}  // namespace reprise::cpu::codegen
