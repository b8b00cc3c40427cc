#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Removes computations and loads whose results are unused, and branches that do nothing.
void remove_dead_code(Kernel& kernel);

}  // namespace reprise::ir
