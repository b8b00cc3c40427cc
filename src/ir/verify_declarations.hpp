#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

constexpr bool is_scalar(ScalarType type) { return type < ScalarType::structure; }

/// The first part of `verify`: options, parameters, arrays and messages, and their limits.
void verify_declarations(const Kernel& kernel);

}  // namespace reprise::ir
