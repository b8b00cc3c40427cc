#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Makes every invocation reach the end of the body, so that more code can follow it.
void remove_returns(Kernel& kernel);

}  // namespace reprise::ir
