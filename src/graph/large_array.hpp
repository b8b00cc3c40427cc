#pragma once

#include <reprise/types.hpp>

#include <memory>

namespace reprise::graph {

using LargeArray = std::unique_ptr<u32[]>;

/// Uninitialised, and in huge pages where the system has them: with small ones, nearly every random access to a large
/// array also misses the address cache.
LargeArray make_large_array(std::size_t count);

}  // namespace reprise::graph
