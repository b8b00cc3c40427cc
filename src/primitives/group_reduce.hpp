#pragma once

#include <reprise/kernel.hpp>

namespace reprise::primitives {

/// The default group size, which the kernels that use `group_reduce` have.
inline constexpr u32 kGroupSize = GroupSize().x;

/// Folds `value` over the group, and calls `use(total)` in the first invocation. It pairs values through shared memory
/// and not by subgroup, so the order is the same on every device.
template <class T, class Fold, class Use>
void group_reduce(const Val<T>& value, Fold fold, Use use) {
  const Shared<T> partial(kGroupSize);
  const Val<u32> self = local_id();
  partial[self] = value;
  const auto fold_four = [&](u32 stride) {
    const auto at = [&](u32 quarter) { return partial[self + constant(quarter * stride)].load(); };
    const Val<T> front = fold(at(0), at(1));
    return fold(front, fold(at(2), at(3)));
  };
  static_assert(kGroupSize == 4 * 4 * 4 * 4);
  for (u32 stride = kGroupSize / 4; stride > 1; stride /= 4) {
    barrier();
    if_(self < constant(stride), [&] { partial[self] = fold_four(stride); });
  }
  barrier();
  if_(self == 0, [&] { use(fold_four(1)); });
}

}  // namespace reprise::primitives
