#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Rewrites integer operations as those that every GPU has, with no operand left that one may treat as undefined.
/// Afterwards 8- and 16-bit integers are only moved and converted; divisors are never 0, nor -1 if signed; shift counts
/// are under the width; `remainder` is unsigned; and divisions, `multiply_high`, `popcount`, `reverse_bits` and the
/// counts of zeros are 32 bits wide. It follows `expand_for_loops` and `expand_subgroups`.
void expand_integers(Kernel& kernel);

}  // namespace reprise::ir
