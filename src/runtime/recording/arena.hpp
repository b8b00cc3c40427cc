#pragma once

#include "runtime/recording/steps.hpp"

namespace reprise::detail {

/// Where a recording's temporaries lie in the one allocation that each replay borrows. Those whose lives do not
/// overlap share a compartment.
struct Arena {
  std::vector<u32> compartment_of_temporary;
  std::vector<Node> compartment_offsets_bytes;
  Node size_bytes;
  /// Whether a tight packing would be smaller.
  bool has_slack = false;
};

/// A `loose` arena spends some compartments to let independent commands run side by side.
enum class Packing : u8 { loose, tight };

Arena plan_arena(const Steps& steps, Tape& tape, Packing packing);

}  // namespace reprise::detail
