#pragma once

#include <span>
#include <vector>

#include "runtime/failures/marks.hpp"

namespace reprise::detail {

/// Bytes that a step may use. Extents in different spaces never overlap.
struct Extent {
  u64 space = 0;
  ByteRange range;
  bool writes = false;
};

/// For each step, the earlier ones that it must follow because their bytes conflict, less most of those that it follows
/// anyway through another.
std::vector<std::vector<u32>> find_dependencies(std::span<const std::vector<Extent>> steps);

}  // namespace reprise::detail
