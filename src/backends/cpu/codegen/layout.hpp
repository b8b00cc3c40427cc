#pragma once

// How a kernel's invocations are dealt into vectors.

#include <array>

#include "backends/cpu/codegen/generate.hpp"

namespace reprise::cpu::codegen {

/// A vector is `width` neighbours on the first axis. Where the kernel can tell, it is also a subgroup.
struct Layout {
  u32 width = 1;
  /// The group's size, or its invocations as one row where subgroups straddle rows.
  std::array<u32, 3> extents{};
  /// The kernel has a barrier or a subgroup operation, so no launch cuts its last groups short.
  bool has_whole_groups = false;
  /// The kernel cannot tell one group of a row from the next, so they run as one long row.
  bool joins_groups = false;

  [[nodiscard]] u32 vectors_in_row() const { return (extents[0] + width - 1) / width; }
  [[nodiscard]] u32 vectors_in_group() const { return vectors_in_row() * extents[1] * extents[2]; }
  [[nodiscard]] bool has_partial_vectors() const { return width > 1 && (!has_whole_groups || extents[0] % width != 0); }
};

/// Also rewrites the kernel's ids to suit: afterwards `local_id` counts within `extents`.
Layout lay_out(ir::Kernel& kernel, InstructionSet instructions);

}  // namespace reprise::cpu::codegen
