#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Checks types, scopes, limits and convergence, trusting nothing. Throws `compile_failed` with the user's line.
void verify(const Kernel& kernel);

}  // namespace reprise::ir
