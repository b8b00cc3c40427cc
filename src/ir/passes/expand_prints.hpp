#pragma once

#include "ir/lower.hpp"

namespace reprise::ir {

/// Turns each `print` into code that appends a record, and adds the hidden parameters if there is any: see `Prints`.
Prints expand_prints(Kernel& kernel);

}  // namespace reprise::ir
