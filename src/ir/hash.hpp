#pragma once

#include <compare>

#include "ir/kernel.hpp"

namespace reprise::ir {

struct Hash {
  u64 low = 0;
  u64 high = 0;

  friend auto operator<=>(const Hash&, const Hash&) = default;
};

/// Equal for kernels that differ only in their name, source lines and the numbering of their values.
Hash hash(const Kernel& kernel);

}  // namespace reprise::ir
