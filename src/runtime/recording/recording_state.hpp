#pragma once

#include <mutex>

#include "runtime/recording/instance.hpp"

namespace reprise::detail {

class Recorder;
class StreamState;

/// What lies behind an `AnyRecording`.
class RecordingState {
 public:
  /// A replay's arguments as the tape's inputs and the memory of the roots.
  struct Binding {
    std::vector<u64> words = {};
    std::vector<bool> missing = {};
    Instance::Roots roots;
    /// The parameters that were passed with `overwrite`.
    std::vector<u32> overwritten = {};

    /// `range` lies in `storage`, which outlives the call of `replay`, and is aligned for its `count` elements.
    void add_buffer(const Storage& storage, ByteRange range, u64 count) {
      words.push_back(storage.lease.address() + range.begin);
      words.push_back(count);
      roots.parameters.push_back({&storage, range});
    }
    void add_scalar(const AnyScalar& scalar) {
      append_words(scalar, words);
      roots.parameters.emplace_back();
    }
    void add(const Parameter& parameter, const Argument& argument);
    void add_missing(const Parameter& parameter);
  };

  /// Plans and compiles, and throws what that finds.
  RecordingState(std::shared_ptr<DeviceState> owner, std::vector<Parameter> declared, std::vector<Command> recorded);

  /// Throws the cause if the recording reads bytes of a fixed buffer that a failure has marked.
  void require_sound_inputs() const;
  /// Throws, having marked nothing, where the call is wrong on its face or the arena cannot be had.
  void replay(StreamState& stream, const CallSite& site, std::span<const Argument> arguments);
  /// The same, for a caller that has checked the arguments itself, and that finds an arena of at least the size given,
  /// apart from all other buffers.
  void replay(StreamState& stream, const CallSite& site, const Binding& binding,
              FunctionRef<std::shared_ptr<Storage>(u64)> find_arena);
  /// With no arguments yet.
  [[nodiscard]] Binding new_binding() const;
  /// For a caller with time to spare: see `ProvedPlan::prove_ahead`.
  void prove_ahead();
  /// See `ProvedPlan::failure`.
  [[nodiscard]] std::optional<std::string> proving_failure();
  /// What a replay that was refused would have written, as far as can be told.
  [[nodiscard]] std::vector<Access> outputs_of_refused(std::span<const Argument> arguments) const;
  /// Adds the commands to another recording, with `arguments` for the parameters.
  void inline_into(Recorder& recorder, const CallSite& site, std::span<const Argument> arguments) const;

  [[nodiscard]] std::string explain();

  [[nodiscard]] std::span<const Command> commands() const { return commands_; }

  const std::shared_ptr<DeviceState> device;
  const std::vector<Parameter> parameters;

 private:
  [[nodiscard]] std::vector<Argument> check_arguments(const CallSite& site, std::span<const Argument> arguments) const;
  [[nodiscard]] Binding bind_what_is_valid(std::span<const Argument> arguments) const;
  std::shared_ptr<const Instance> make_instance(Aliasing aliasing, Packing packing,
                                                std::vector<std::shared_ptr<Storage>>& fixed) const;
  std::shared_ptr<const Instance> instance_for(Aliasing aliasing, Packing packing);
  void for_each_proved_plan(FunctionRef<void(ProvedPlan&)> visit);

  const std::vector<Command> commands_;
  const Optimising optimising_ = chosen_optimising();
  const std::shared_ptr<Program> described_;
  std::vector<std::shared_ptr<Storage>> fixed_;
  const std::shared_ptr<const Instance> instance_;

  std::mutex mutex_;
  // Made by the first replay that `instance_` does not suit.
  std::map<std::pair<Aliasing, Packing>, std::shared_ptr<const Instance>> other_instances_;
};

}  // namespace reprise::detail
