#pragma once

#include <list>
#include <mutex>

#include "runtime/recording/optimising.hpp"
#include "runtime/recording/passes/size_class.hpp"
#include "runtime/recording/plan_builder.hpp"

namespace reprise::detail {

/// Whether a plan may be replaced by a faster one.
bool may_optimise(const DeviceState& device, Optimising optimising);

/// What the passes have made of one plan, for each class of sizes that was replayed often. All take the plan's words.
class Optimiser : public std::enable_shared_from_this<Optimiser> {
 public:
  /// Null if there will never be anything to do.
  static std::shared_ptr<Optimiser> make(const DeviceState& device, const std::shared_ptr<const BuiltPlan>& built,
                                         Optimising optimising);
  Optimiser(std::shared_ptr<const BuiltPlan> built, Optimising optimising);

  /// What a replay should run, which lasts as long as this does; or null for the plan as it was built.
  Executable* choose(const std::shared_ptr<DeviceState>& device, const Tape::Values& values);
  [[nodiscard]] std::string explain(DeviceState& device) const;

 private:
  struct Version {
    SizeClass sizes;
    std::unique_ptr<Executable> executable = {};
    std::string description = {};
  };

  Executable* add_version(DeviceState& device, std::vector<u64> words);

  const std::shared_ptr<const BuiltPlan> built_;
  const Optimising optimising_;
  const u64 launches_;

  mutable std::mutex mutex_;
  std::list<Version> versions_;
  /// Replays that no version suited since the last was begun, and the words of the latest.
  u64 misses_ = 0;
  std::vector<u64> last_words_;
  bool is_busy_ = false;
};

/// A line for each step of the plan as it was built.
std::string describe_plan(DeviceState& device, const BuiltPlan& built);

}  // namespace reprise::detail
