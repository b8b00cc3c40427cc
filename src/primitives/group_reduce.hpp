#pragma once

#include <reprise/kernel.hpp>

namespace reprise::primitives {

/// The default group size, which the kernels that use `group_reduce` have.
inline constexpr u32 kGroupSize = GroupSize().x;

/// `group_reduce` through a shared array of `kGroupSize` elements, which `store(index, value)` and `load(index)` reach.
template <class Value, class Store, class Load, class Fold, class Use>
void group_reduce_through(const Value& value, Store store, Load load, Fold fold, Use use) {
  const Val<u32> self = local_id();
  store(self, value);
  const auto fold_four = [&](u32 stride) {
    const auto at = [&](u32 quarter) { return load(self + constant(quarter * stride)); };
    const Value front = fold(at(0), at(1));
    return fold(front, fold(at(2), at(3)));
  };
  static_assert(kGroupSize == 4 * 4 * 4 * 4);
  for (u32 stride = kGroupSize / 4; stride > 1; stride /= 4) {
    barrier();
    if_(self < constant(stride), [&] { store(self, fold_four(stride)); });
  }
  barrier();
  if_(self == 0, [&] { use(fold_four(1)); });
}

/// Folds `value` over the group, and calls `use(total)` in the first invocation. It pairs values through shared memory
/// and not by subgroup, so the order is the same on every device.
template <class T, class Fold, class Use>
void group_reduce(const Val<T>& value, Fold fold, Use use) {
  const Shared<T> partial(kGroupSize);
  group_reduce_through(
      value, [&](const Val<u32>& at, const Val<T>& part) { partial[at] = part; },
      [&](const Val<u32>& at) { return partial[at].load(); }, fold, use);
}

}  // namespace reprise::primitives
