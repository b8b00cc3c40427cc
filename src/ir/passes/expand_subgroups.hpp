#pragma once

#include "ir/kernel.hpp"

namespace reprise::ir {

/// What a back end's subgroup instructions can do.
struct NativeSubgroups {
  /// A power of two. At 1 there are no instructions, and none are left.
  u32 size = 1;
  /// Reductions and scans. Without them there are only shuffles and ballots.
  bool combines = false;
  bool combines_64_bit_integers = false;
};

/// Leaves only ballots, shuffles of `u32` from a lane under the size, and such reductions and scans as `native` has, on
/// 32 and 64 bits and never a float `min` or `max`. The subgroup size becomes a constant. It follows `widen_halves`.
void expand_subgroups(Kernel& kernel, const NativeSubgroups& native);

}  // namespace reprise::ir
