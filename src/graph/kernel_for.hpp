#pragma once

#include <reprise/kernel.hpp>

namespace reprise::graph {

/// The kernel of the function `Body`, traced once. Only the benchmark of what bounds cost asks for `Bounds::off`.
template <auto Body>
const auto& kernel_for(std::string_view name, Bounds bounds = Bounds::on) {
  if (bounds == Bounds::off) {
    static const Kernel kUnchecked{name, *Body, {.bounds = Bounds::off}};
    return kUnchecked;
  }
  static const Kernel kChecked{name, *Body};
  return kChecked;
}

}  // namespace reprise::graph
