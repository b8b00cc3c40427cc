#pragma once

#include "runtime/recording/optimiser.hpp"
#include "runtime/recording/proved_plan.hpp"

namespace reprise::detail {

/// A recording, planned and instantiated on its device. It holds no buffer, so a replay in flight keeps none alive.
class Instance final : public Work {
 public:
  /// The memory that a root stands for in one replay. `storage` is null for an argument that was not valid.
  struct Bound {
    const Storage* storage = nullptr;
    ByteRange range;
  };
  struct Roots {
    std::vector<Bound> parameters;
    std::span<const std::shared_ptr<Storage>> fixed;
  };

  /// Sets `fixed` to the buffers that `Roots::fixed` must be. `described` is for `Plan::described`.
  Instance(DeviceState& device, std::span<const Parameter> parameters, std::span<const Command> commands,
           Aliasing aliasing, Packing packing, Optimising optimising, std::shared_ptr<Program> described,
           std::vector<std::shared_ptr<Storage>>& fixed);

  [[nodiscard]] const Tape& tape() const { return tape_; }
  [[nodiscard]] bool can_fault() const override { return plan_->can_fault; }
  [[nodiscard]] Error explain(const FaultReport& report) const override;
  [[nodiscard]] const ir::Lowered* kernel_of_launch(u32 launch) const override;
  /// Zero if nothing prints.
  [[nodiscard]] u64 record_words() const { return plan_->record_words; }

  /// What a replay does to its arguments and fixed buffers, in order. `will_run` is false if values may be missing.
  [[nodiscard]] std::vector<Access> accesses(const Tape::Values& values, const Roots& roots, bool will_run) const;
  /// Whether the replay writes a parameter at all.
  [[nodiscard]] bool writes_parameter(const Tape::Values& values, u32 index) const;
  /// The error for a temporary that this replay would read and not have written.
  [[nodiscard]] std::optional<Error> unwritten_read(const Tape::Values& values) const;
  /// Whether bytes that the replay writes through one root are used through another.
  [[nodiscard]] bool has_aliases(const Tape::Values& values, const Roots& roots) const;
  /// Throws if buffers overlap where a copy or a swap forbids it.
  void check_separations(const Tape::Values& values, const Roots& roots) const;

  [[nodiscard]] bool has_arena() const { return has_arena_; }
  [[nodiscard]] bool has_slack() const { return has_slack_; }
  [[nodiscard]] u64 arena_bytes(const Tape::Values& values) const { return values[arena_bytes_]; }
  /// The plan as it was built or a faster one, which may take compiling. Null if there is nothing to run.
  [[nodiscard]] Executable* choose_executable(const std::shared_ptr<DeviceState>& device,
                                              const Tape::Values& values) const;
  void enqueue(Backend& backend, QueueIndex queue, Executable& executable, const Tape::Values& values, Address arena,
               const FaultSlot& fault_slot, const MessageSlot& messages) const;
  /// In place of `enqueue`, for a back end with a `Forwarder`.
  void forward(Backend& backend, QueueIndex queue, std::span<const u64> arguments, const Storage* arena) const;

  /// For `AnyRecording::explain`.
  [[nodiscard]] std::string describe_commands(DeviceState& device) const { return describe_plan(device, *plan_); }
  [[nodiscard]] const Optimiser* optimiser() const { return optimiser_.get(); }
  [[nodiscard]] ProvedPlan* proved_plan() const { return proved_plan_.get(); }

 private:
  void summarise(const Steps& steps, std::span<const Parameter> parameters);

  Tape tape_;
  Signature signature_;
  /// Each distinct use of a parameter or a fixed buffer, where it first happens.
  std::vector<RegionUse> footprint_;
  /// Roots written through slices whose bounds a replay works out, and could fail to.
  std::vector<Root> sliced_outputs_;
  std::vector<RegionSeparation> separations_;
  std::map<UncertainRead, std::string> uncertain_reads_;
  bool has_arena_ = false;
  bool has_slack_ = false;
  Node arena_bytes_;
  std::shared_ptr<const BuiltPlan> plan_;
  std::unique_ptr<Executable> executable_;
  std::shared_ptr<Optimiser> optimiser_;
  std::shared_ptr<ProvedPlan> proved_plan_;
};

}  // namespace reprise::detail
