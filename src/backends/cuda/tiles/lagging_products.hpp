#pragma once

#include "ir/kernel.hpp"

namespace reprise::cuda {

/// After each loop whose last product may still be running, waits for it. A product that may lag but is in no loop's
/// own body, or whose sums do not go straight to variables, is waited for at once.
void finish_lagging_products(ir::Kernel& kernel);

}  // namespace reprise::cuda
