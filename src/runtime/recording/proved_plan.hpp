#pragma once

#include <mutex>
#include <optional>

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
  /// Where words have changed by the same amount twice running, as a position in a cache does, makes now the proofs
  /// that one more such change will ask for. It decides nothing: a wrong guess costs only the time.
  void prove_ahead();

  /// Why the plan without checks could not be built, if so.
  [[nodiscard]] std::optional<std::string> failure() const;
  /// A line, or nothing if no checks were left out and nothing failed.
  [[nodiscard]] std::string explain() const;

 private:
  /// The bits of a replay's word that some proof depends on.
  struct Watched {
    Slot slot = 0;
    u64 mask = 0;
    /// Among `unchecked_steps_`.
    std::vector<u32> users = {};
    /// Between the last two replays that were proved, and the same if the change before it was no different.
    u64 change = 0;
    u64 steady_change = 0;
  };

  void build(DeviceState& device, const Tape::Values& values);
  void watch_words();
  [[nodiscard]] bool is_safe(u32 step) const;
  [[nodiscard]] bool is_asked_safe();
  [[nodiscard]] bool are_all_safe(const Tape::Values& values);

  const std::shared_ptr<const BuiltPlan> checked_;
  const Optimising optimising_;

  mutable std::mutex mutex_;
  u64 replays_ = 0;
  std::optional<std::string> failure_;
  std::vector<u32> unchecked_steps_;
  std::vector<Watched> watched_;
  // By slot. Every unchecked step is safe with `proved_`, so only those whose words differ in `asked_` need a proof.
  std::vector<u64> proved_;
  std::vector<u64> asked_;
  std::vector<bool> is_due_;
  std::unique_ptr<Executable> executable_;
  std::shared_ptr<Optimiser> optimiser_;
};

}  // namespace reprise::detail
