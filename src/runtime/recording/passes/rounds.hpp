#pragma once

// Launches that repeat become a loop, so the size of a kernel made of them follows their variety, not their number.

#include <set>

#include "runtime/recording/passes/draft.hpp"

namespace reprise::detail {

using DraftSteps = std::span<const DraftStep>;

/// Some launches, and then the same again with at most their scalars changed.
struct Round {
  DraftSteps all;
  std::size_t period = 1;

  [[nodiscard]] std::size_t turns() const { return all.size() / period; }
};

/// Covers `launches`, in order.
std::vector<Round> find_rounds(DraftSteps launches);

/// What a kernel made of some rounds asks of a compiler and a device.
class Bulk {
 public:
  void add(const Round& round);
  /// Whether one kernel may have it. That needs one `Math` too.
  [[nodiscard]] bool is_bearable() const;

 private:
  u64 bodies_ = 0;
  u64 instructions_ = 0;
  u64 shared_bytes_ = 0;
  u64 turns_ = 0;
  std::set<Slot> words_;
  std::set<Math> maths_;
};

/// Well under the 65,535 turns after which lavapipe ends a kernel's loops.
inline constexpr u64 kMostTurns = 16384;

/// Puts one launch in the place of each run of two or more. `length_of_run` says how many steps from the first could be
/// one kernel if size were no matter, and `join` makes that kernel for a part of such a run, if it can.
void replace_runs(std::vector<DraftStep>& steps, FunctionRef<std::size_t(DraftSteps)> length_of_run,
                  FunctionRef<std::optional<DraftStep>(DraftSteps)> join);

/// As in `"scale", 75 x ("add", "add")`.
std::string describe_launches(DraftSteps launches);

}  // namespace reprise::detail
