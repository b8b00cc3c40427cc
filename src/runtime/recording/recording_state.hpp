#pragma once

#include <mutex>

#include "runtime/recording/instance.hpp"

namespace reprise::detail {

class Recorder;
class StreamState;

/// What lies behind an `AnyRecording`.
class RecordingState {
 public:
  /// Plans and compiles, and throws what that finds.
  RecordingState(std::shared_ptr<DeviceState> owner, std::vector<Parameter> declared, std::vector<Command> recorded);

  /// Throws the cause if the recording reads bytes of a fixed buffer that a failure has marked.
  void require_sound_inputs() const;
  /// Throws, having marked nothing, where the call is wrong on its face or the arena cannot be had.
  void replay(StreamState& stream, const CallSite& site, std::span<const Argument> arguments);
  /// The same, with an arena of at least the size given that the caller finds, apart from all other buffers.
  void replay(StreamState& stream, const CallSite& site, std::span<const Argument> arguments,
              FunctionRef<std::shared_ptr<Storage>(u64)> find_arena);
  /// What a replay that was refused would have written, as far as can be told.
  [[nodiscard]] std::vector<Access> outputs_of_refused(std::span<const Argument> arguments) const;
  /// Adds the commands to another recording, with `arguments` for the parameters.
  void inline_into(Recorder& recorder, const CallSite& site, std::span<const Argument> arguments) const;

  [[nodiscard]] std::string explain();

  [[nodiscard]] std::span<const Command> commands() const { return commands_; }

  const std::shared_ptr<DeviceState> device;
  const std::vector<Parameter> parameters;

 private:
  struct Binding;

  [[nodiscard]] std::vector<Argument> check_arguments(const CallSite& site, std::span<const Argument> arguments) const;
  [[nodiscard]] Binding bind_what_is_valid(std::span<const Argument> arguments) const;
  std::shared_ptr<const Instance> make_instance(Aliasing aliasing, Packing packing,
                                                std::vector<std::shared_ptr<Storage>>& fixed) const;
  std::shared_ptr<const Instance> instance_for(Aliasing aliasing, Packing packing);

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
