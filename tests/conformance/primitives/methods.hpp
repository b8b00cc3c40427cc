#pragma once

// Lets a test try each algorithm that its device can run, and not only the one that the device would be given.

#include <algorithm>
#include <random>
#include <vector>

#include "primitives/method.hpp"
#include "support/device_test.hpp"

namespace reprise::test {

/// Calls `body(method)` for each. Tiles are tiny and groups few, so that a few thousand elements reach every path.
inline void for_each_method(const Device& device, detail::FunctionRef<void(const primitives::Method&)> body) {
  using primitives::Passes;
  primitives::Method method = primitives::method_for(device.info());
  method.full_groups = 5;
  for (const Passes passes : {Passes::one, Passes::several, Passes::serial}) {
    if (passes == Passes::one && !device.info().groups_make_progress) continue;
    SCOPED_TRACE(passes == Passes::one ? "in one pass" : passes == Passes::several ? "in several passes" : "serially");
    method.passes = passes;
    method.most_items = passes == Passes::serial ? 500 : 3;
    body(method);
  }
}

/// Random bits, of which `mask` keeps some.
template <class T>
std::vector<T> random_values(std::size_t count, u64 mask = ~u64{0}) {
  std::vector<T> values(count);
  std::ranges::generate(values,
                        [mask, random = std::mt19937_64(count)]() mutable { return static_cast<T>(random() & mask); });
  return values;
}

template <class T>
std::vector<T> first_of(std::vector<T> values, std::size_t count) {
  values.resize(std::min(count, values.size()));
  return values;
}

}  // namespace reprise::test
