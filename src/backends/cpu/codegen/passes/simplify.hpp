#pragma once

#include <reprise/detail/function_ref.hpp>

#include "ir/kernel.hpp"

namespace reprise::cpu::codegen {

/// Folds constants, and removes dead code and the variables that are never read or never anything but zero. LLVM would
/// do the same, but only after shapes were chosen, and far more slowly. It leaves alone a variable that `is_shared`
/// with other code.
void simplify(ir::Kernel& kernel, detail::FunctionRef<bool(u32 variable)> is_shared);

}  // namespace reprise::cpu::codegen
