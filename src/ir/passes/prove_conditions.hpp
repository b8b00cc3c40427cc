#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Makes constants of the comparisons that ranges and enclosing conditions decide. `fold_constants` should follow.
void prove_conditions(Kernel& kernel);

}  // namespace reprise::ir
