#pragma once

#include <reprise/detail/function_ref.hpp>

#include "ir/kernel.hpp"

namespace reprise::test {

/// Takes from a random kernel all the statements without which it `still_fails`. It stays free of races, of reads of
/// unwritten arrays and of endless loops.
ir::Kernel shrink(ir::Kernel kernel, detail::FunctionRef<bool(const ir::Kernel&)> still_fails);

}  // namespace reprise::test
