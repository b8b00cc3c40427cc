#pragma once

// What the tests of the kernel language share.

#include <gmock/gmock.h>

#include <numeric>
#include <vector>

#include "support/device_test.hpp"

namespace reprise::test {

using testing::Each;
using testing::ElementsAre;

/// Launches a kernel whose first parameter is its output, of `count` elements that start as zero, and reads that.
template <class T, class... Params, class... Args>
std::vector<T> output_of(const Stream& stream, const Kernel<Span<T>, Params...>& kernel, const Grid& grid,
                         std::size_t count, const Args&... arguments) {
  const std::vector<std::byte> zeros(count * sizeof(T));
  const Buffer<T> out(stream.upload(element_type_of<T>(), zeros));
  stream.launch(kernel, grid, out, arguments...);
  return stream.read(out);
}

/// `count` elements, where element `i` is `formula(i)`.
template <class T, class Formula>
std::vector<T> tabulate(u32 count, const Formula& formula) {
  std::vector<T> values;
  values.reserve(count);
  for (u32 i = 0; i < count; ++i) values.push_back(static_cast<T>(formula(i)));
  return values;
}

template <class T>
std::vector<T> counting(u32 count) {
  return tabulate<T>(count, [](u32 i) { return i; });
}

/// In a kernel, stores values in turn from `out[0]` on, each cast to `T`.
template <class T, class... Values>
void store_each(Span<T> out, Values&&... values) {
  u32 next = 0;
  ((out[constant(next++)] = cast<T>(std::forward<Values>(values))), ...);
}

}  // namespace reprise::test
