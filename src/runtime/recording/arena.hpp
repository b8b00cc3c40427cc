#pragma once

#include "runtime/recording/steps.hpp"

namespace reprise::detail {

/// Where a recording's temporaries lie in the one allocation that each replay borrows. Those whose lives do not
/// overlap share a compartment.
struct Arena {
  std::vector<u32> compartment_of_temporary;
  std::vector<Node> compartment_offsets_bytes;
  Node size_bytes;
};

Arena plan_arena(const Steps& steps, Tape& tape);

}  // namespace reprise::detail
