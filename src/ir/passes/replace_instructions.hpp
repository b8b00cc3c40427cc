#pragma once

#include <reprise/detail/function_ref.hpp>

#include "ir/builder.hpp"

namespace reprise::ir {

/// Offers each instruction that has one result and no blocks to `replace`. That either emits code to stand for it and
/// returns the new result, or emits nothing and returns `kNoValue`. What it emits is not offered again.
void replace_instructions(Kernel& kernel, detail::FunctionRef<ValueId(Builder&, const Instruction&)> replace);

}  // namespace reprise::ir
