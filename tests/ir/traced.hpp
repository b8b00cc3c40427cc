#pragma once

#include <reprise/kernel.hpp>

#include "base/handles.hpp"
#include "ir/kernel_state.hpp"

namespace reprise::test {

/// What tracing `body` gives. Throws its error, if it has one.
template <class Body>
detail::KernelState traced(const Body& body, const KernelOptions& options = {}) {
  const AnyKernel kernel = Kernel("traced", body, options);
  const detail::KernelState& state = *detail::Handles::state(kernel);
  if (state.error) throw Error(*state.error);
  return state;
}

}  // namespace reprise::test
