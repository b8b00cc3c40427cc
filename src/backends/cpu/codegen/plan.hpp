#pragma once

// All that is decided about a kernel before any text is written.

#include "backends/cpu/codegen/fast_path.hpp"
#include "backends/cpu/codegen/storage.hpp"

namespace reprise::cpu::codegen {

struct RegionPlan {
  Shapes shapes;
  std::optional<FastPath> fast_path = {};
  Shapes fast_shapes = {};
};

/// Its parts point into each other.
struct Plan {
  Plan(ir::Kernel lowered, const Target& for_target, bool buffers_are_disjoint);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// Its body has gone into `split`.
  ir::Kernel kernel;
  Target target;
  bool is_disjoint;
  Layout layout;
  std::vector<Tally> tallies;
  Split split;
  std::vector<RegionPlan> regions;
  Storage storage;
};

}  // namespace reprise::cpu::codegen
