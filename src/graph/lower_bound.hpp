#pragma once

#include <reprise/kernel.hpp>

namespace reprise::graph {

/// In a kernel: the place of the first of the sorted `values` from `begin` to `end` that is `least` or more, else
/// `end`.
inline Val<u32> lower_bound(const Span<const u32>& values, const Val<u32>& begin, const Val<u32>& end,
                            const Val<u32>& least) {
  Var<u32> low = begin;
  Var<u32> high = end;
  while_([&] { return low < high; },
         [&] {
           const Val<u32> middle = low + (high - low) / 2;
           if_(values[middle] < least, [&] { low = middle + 1; }, [&] { high = middle; });
         });
  return low.load();
}

}  // namespace reprise::graph
