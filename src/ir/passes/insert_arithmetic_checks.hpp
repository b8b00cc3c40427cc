#pragma once

#include "ir/lower.hpp"

namespace reprise::ir {

/// Follows each operation that can overflow, divide by zero, shift too far, lose its value in a conversion or make a
/// NaN with an `assert_` that it did not, or with a `print` where it did. Leaves alone what `wraps`.
void insert_arithmetic_checks(Kernel& kernel, const Checks& checks);

}  // namespace reprise::ir
