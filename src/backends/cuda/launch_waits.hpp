#pragma once

// Which instructions must wait for the launches before this one, which may still be running when it starts.

#include <vector>

#include "backends/cuda/names.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

class LaunchWaits {
 public:
  LaunchWaits(const ir::Kernel& kernel, const Names& names);

  /// See `lang::prefetch`. All writes pass through the cache that it fills, so it can never leave a stale value.
  [[nodiscard]] bool is_hint(const ir::Instruction& instruction) const;
  /// Also of what is nested in it.
  [[nodiscard]] bool needs_wait(const ir::Instruction& instruction) const;
  /// Eager loads of 16 bytes are taken to be worth starting while the launch before this one still runs.
  [[nodiscard]] bool can_be_early(const ir::Instruction& instruction) const;
  /// It can be early, or is a branch that starts with a load that can.
  [[nodiscard]] bool leads_to_early_load(const ir::Instruction& instruction) const;
  [[nodiscard]] bool starts_with_early_load(const ir::Block& block) const;

 private:
  const ir::Kernel& kernel_;
  const Names& names_;
  std::vector<bool> is_used_;
};

}  // namespace reprise::cuda
