#pragma once

// Whether one launch of a kernel stays within its arrays, from its arguments and counts alone. No buffer's contents
// are assumed, so a launch that passes needs no checks, whoever wrote it.

#include <reprise/grid.hpp>

#include <span>

#include "ir/proof/obligations.hpp"

namespace reprise::ir {

class BoundsProof {
 public:
  /// `kernel` is verified and not lowered.
  BoundsProof(const Kernel& kernel, u32 subgroup_size);

  /// The bits of an argument word that a proof depends on.
  struct Input {
    u32 word;
    u64 mask;
  };
  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }

  /// `values` has those bits for each input, and then the launch's three counts, or more than those. False also where
  /// it cannot tell.
  [[nodiscard]] bool holds(std::span<const u64> values, detail::GridUnit unit) const;

 private:
  class Attempt;

  void keep_needed_terms();

  GroupSize group_size_;
  u32 subgroup_size_;
  // In these, a term's place is among the inputs' values.
  std::optional<Obligations> obligations_;
  std::vector<Input> inputs_;
};

}  // namespace reprise::ir
