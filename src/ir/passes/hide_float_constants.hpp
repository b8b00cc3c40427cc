#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Makes each float that a compiler could know depend on the launch, without changing its value.
///
/// Lavapipe simplifies `x + 0`, `x * 0` and `0 / x` as if there were no infinities, NaN or signed zeros, whatever the
/// module asks. It also takes a choice between the bits of 1 and of a zero for a cast from bool, whichever zero it is.
void hide_float_constants(Kernel& kernel);

}  // namespace reprise::ir
