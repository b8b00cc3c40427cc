#pragma once

#include <mutex>

#include "runtime/recording/optimiser.hpp"

namespace reprise::detail {

/// A plan with its forced bounds checks left out of some launches. A replay runs it only after proving, from that
/// replay's own words, that none of those could fail.
class ProvedPlan {
 public:
  /// Null unless the plan has enough launches with forced checks.
  static std::shared_ptr<ProvedPlan> make(const DeviceState& device, const std::shared_ptr<const BuiltPlan>& built,
                                          Optimising optimising);
  ProvedPlan(std::shared_ptr<const BuiltPlan> checked, Optimising optimising);

  /// What a replay should run, which lasts as long as this does; or null if it needs its checks. It may compile.
  Executable* choose(const std::shared_ptr<DeviceState>& device, const Tape::Values& values);
  /// A line, or nothing if no checks were left out.
  [[nodiscard]] std::string explain() const;

 private:
  [[nodiscard]] bool is_safe(u32 step, const Tape::Values& values) const;
  [[nodiscard]] bool are_all_safe(const Tape::Values& values) const;
  [[nodiscard]] u64 word(Slot slot, const Tape::Values& values) const;
  void find_distinct_steps(const Tape::Values& values);
  void build(DeviceState& device, const Tape::Values& values);

  const std::shared_ptr<const BuiltPlan> checked_;
  const Optimising optimising_;

  mutable std::mutex mutex_;
  u64 replays_ = 0;
  std::vector<u32> unchecked_steps_;
  /// The low bits of an address.
  struct Alignment {
    Slot slot;
    u64 mask;
    u64 bits;
  };
  // While all these hold, each other step has the same proof as one of `distinct_steps_`.
  std::vector<Alignment> alignments_;
  std::vector<u32> distinct_steps_;
  std::unique_ptr<Executable> executable_;
  std::shared_ptr<Optimiser> optimiser_;
};

}  // namespace reprise::detail
