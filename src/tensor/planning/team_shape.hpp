#pragma once

// How the invocations of a kernel with reductions are laid over its rows and columns. It follows from the class of the
// sizes alone, so a result does not depend on what ran before.

#include "tensor/kernels/kernel_spec.hpp"
#include "tensor/planning/graph.hpp"

namespace reprise::lazy {

/// Whether neighbours in the memory that a reduction reads belong to different rows, as in a sum over the first axis.
bool runs_across_memory(const Node& reduction);

/// Into how many shares a reduction's columns are cut, for as many groups to work on each row.
i64 parts_for(const Node& reduction);

struct TeamNeeds {
  Size rows;
  Size columns;
  u32 lanes;
  bool is_across;
  bool is_in_parts;
  /// How many values the kernel computes for each element.
  std::size_t terms;
  u32 max_group_size;
};

KernelSpec::Team team_for(const TeamNeeds& needs);

/// For a kernel without columns: how many chunks of its `points` each invocation takes.
u32 turns_for(const KernelSpec& spec, const Size& points);

}  // namespace reprise::lazy
