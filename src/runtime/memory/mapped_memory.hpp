#pragma once

// Host memory for a back end that has no driver to ask.

#include <memory>

#include "runtime/backend.hpp"

namespace reprise::detail {

/// Whole pages, of zeros. Throws `out_of_memory`.
std::unique_ptr<Memory> map_memory(MemoryKind kind, u64 size_bytes);

}  // namespace reprise::detail
