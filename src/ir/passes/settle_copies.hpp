#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// For back ends that cannot copy in the background: removes each `await_copies`, and moves each store that may be late
/// to the end of its stretch of straight code, so that its load is in flight during the work between.
void settle_copies(Kernel& kernel);

}  // namespace reprise::ir
