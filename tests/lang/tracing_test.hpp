#pragma once

// Looks at what tracing made, with no device.

#include <gmock/gmock.h>
#include <reprise/kernel.hpp>

#include <string>

#include "base/handles.hpp"
#include "ir/kernel_state.hpp"

namespace reprise::test {

inline const detail::KernelState& state_of(const AnyKernel& kernel) { return *detail::Handles::state(kernel); }

/// The message of the `compile_failed` that a kernel keeps, or nothing.
inline std::string error_of(const AnyKernel& kernel) {
  const std::optional<Error>& error = state_of(kernel).error;
  if (!error) return "";
  EXPECT_EQ(error->code(), ErrorCode::compile_failed);
  return error->what();
}

/// The same, for a kernel of one buffer.
inline std::string error_of(detail::FunctionRef<void(Span<u32>)> body, const KernelOptions& options = {}) {
  return error_of(Kernel<Span<u32>>("k", body, options));
}

}  // namespace reprise::test
