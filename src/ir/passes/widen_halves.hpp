#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Rewrites each `f16` and `bf16` operation as an `f32` one and a rounding. Afterwards halves appear only in constants,
/// arguments, loads, stores, variables, `select`, `bitcast`, `subgroup_shuffle`, and casts to and from `f32`.
void widen_halves(Kernel& kernel);

}  // namespace reprise::ir
