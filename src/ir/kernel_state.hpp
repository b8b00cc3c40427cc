#pragma once

#include <reprise/any_kernel.hpp>
#include <reprise/error.hpp>

#include <optional>

#include "ir/effects.hpp"
#include "ir/hash.hpp"
#include "ir/kernel.hpp"

namespace reprise::detail {

/// What an `AnyKernel` points to.
struct KernelState {
  ir::Kernel ir;
  /// What tracing or verifying found, to be thrown at each use. Then `ir` has only its name, options and parameters,
  /// and `effects` says that every buffer that is not const is written.
  std::optional<Error> error;
  ir::Hash hash;
  ir::Effects effects;
  /// It came from a client or a file, so none of its text may reach a compiler.
  bool is_foreign = false;
  /// Its author turned bounds off, and a server that does not trust them turned them on again.
  bool has_forced_bounds = false;
};

/// Verifies and analyses `kernel`, keeping any error for its first use.
AnyKernel make_kernel(ir::Kernel kernel, std::optional<Error> tracing_error = std::nullopt);

}  // namespace reprise::detail
