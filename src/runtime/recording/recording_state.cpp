#include "runtime/recording/recording_state.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "runtime/forwarder.hpp"
#include "runtime/recording/inlining.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/stream_state.hpp"

namespace reprise::detail {

void RecordingState::Binding::add(const Parameter& parameter, const Argument& argument) {
  if (!argument.is_buffer()) return add_scalar(argument.scalar());
  if (Handles::is_overwritten(argument)) overwritten.push_back(static_cast<u32>(roots.parameters.size()));
  const AnyBuffer& buffer = argument.buffer();
  add_buffer(storage_of(buffer), range_of(buffer), range_of(buffer).size() / parameter.type.size_bytes);
}

void RecordingState::Binding::add_missing(const Parameter& parameter) {
  missing.resize(words.size());
  words.resize(words.size() + ir::word_count(parameter));
  missing.resize(words.size(), true);
  roots.parameters.emplace_back();
}

namespace {

// Commands on temporaries this large fill a device by themselves, and gain nothing from running side by side.
constexpr u64 kLargestLooseArenaBytes = mebibytes(16);

std::string callee() { return "the recording"; }

void check_call(const RecordingState& recording, const CallSite& site, std::size_t argument_count) {
  if (&site.device != recording.device.get()) {
    throw bad_argument(site.call, "recording", "one made for this stream's device",
                       "one for another, " + recording.device->backend->info().name);
  }
  check_argument_count(site, [] { return callee(); }, recording.parameters.size(), argument_count);
}

std::shared_ptr<Program> describe(DeviceState& device, std::span<const Parameter> parameters,
                                  std::span<const Command> commands) {
  if (device.forwarder == nullptr) return nullptr;
  return device.forwarder->describe(parameters, commands,
                                    [&](const AnyKernel& kernel) { return device.kernels.find(kernel)->program({}); });
}

}  // namespace

RecordingState::RecordingState(std::shared_ptr<DeviceState> owner, std::vector<Parameter> declared,
                               std::vector<Command> recorded)
    : device(std::move(owner)),
      parameters(std::move(declared)),
      commands_(std::move(recorded)),
      described_(describe(*device, parameters, commands_)),
      instance_(make_instance(Aliasing::none, Packing::loose, fixed_)) {}

std::shared_ptr<const Instance> RecordingState::make_instance(Aliasing aliasing, Packing packing,
                                                              std::vector<std::shared_ptr<Storage>>& fixed) const {
  return share_while_drivers_live(std::make_unique<const Instance>(*device, parameters, commands_, aliasing, packing,
                                                                   optimising_, described_, fixed));
}

std::shared_ptr<const Instance> RecordingState::instance_for(Aliasing aliasing, Packing packing) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Storage>> same_fixed;
  std::shared_ptr<const Instance>& instance = other_instances_[{aliasing, packing}];
  if (!instance) instance = make_instance(aliasing, packing, same_fixed);
  return instance;
}

std::vector<Argument> RecordingState::check_arguments(const CallSite& site, std::span<const Argument> arguments) const {
  check_call(*this, site, arguments.size());
  std::vector<Argument> checked;
  checked.reserve(arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    checked.push_back(check_argument(site, [] { return callee(); }, index, parameters[index], arguments[index]));
  }
  return checked;
}

RecordingState::Binding RecordingState::new_binding() const {
  Binding binding{.roots = {.fixed = fixed_}};
  binding.words.reserve(2 * parameters.size());
  binding.roots.parameters.reserve(parameters.size());
  return binding;
}

RecordingState::Binding RecordingState::bind_what_is_valid(std::span<const Argument> arguments) const {
  Binding binding = new_binding();
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Parameter& parameter = parameters[index];
    std::optional<Argument> valid;
    try {
      if (index < arguments.size()) {
        valid = check_argument({"replay", *device}, [] { return callee(); }, index, parameter, arguments[index]);
      }
    } catch (const Error&) {
      // A buffer of the wrong type was still meant to be written.
      const bool is_output = parameter.kind == Parameter::Kind::buffer && can_mark(*device, arguments[index].buffer());
      if (is_output) valid = arguments[index];
    }
    if (valid) {
      binding.add(parameter, *valid);
    } else {
      binding.add_missing(parameter);
    }
  }
  return binding;
}

std::vector<Access> RecordingState::outputs_of_refused(std::span<const Argument> arguments) const {
  const Binding binding = bind_what_is_valid(arguments);
  return instance_->accesses(instance_->tape().evaluate(binding.words, binding.missing), binding.roots, false);
}

void RecordingState::require_sound_inputs() const {
  std::vector<Access> accesses = outputs_of_refused({});
  // A fixed buffer is read at replay time, and may well be written between now and then.
  for (Access& access : accesses) {
    if (access.mode == AccessMode::read_only) access.mode = AccessMode::read;
  }
  if (const FailurePtr failure = device->scheduler.probe("the recording", accesses)) {
    device->scheduler.note_thrown(*failure);
    throw failure->report("an input was never computed");
  }
}

void RecordingState::replay(StreamState& stream, const CallSite& site, std::span<const Argument> arguments) {
  check_call(*this, site, arguments.size());
  Binding binding = new_binding();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& parameter = parameters[index];
    // Copying an argument would count its handles up and down, which costs more than checking it.
    if (fits_as_it_is(site, [] { return callee(); }, index, parameter, arguments[index])) {
      binding.add(parameter, arguments[index]);
    } else {
      binding.add(parameter, check_argument(site, [] { return callee(); }, index, parameter, arguments[index]));
    }
  }
  replay(stream, site, binding, [&](u64 size_bytes) { return device->allocate(site.call, size_bytes, stream.queue); });
}

void RecordingState::replay(StreamState& stream, const CallSite& site, const Binding& binding,
                            FunctionRef<std::shared_ptr<Storage>(u64)> find_arena) {
  std::shared_ptr<const Instance> instance = instance_;
  Tape::Values values = instance->tape().evaluate(binding.words, {});
  if (values.error) throw reworded(*values.error, fmt::format("{}: {}", site.call, values.error->what()));
  instance->check_separations(values, binding.roots);
  std::vector<Access> accesses = instance->accesses(values, binding.roots, true);
  for (const u32 index : binding.overwritten) {
    if (!instance->writes_parameter(values, index)) continue;
    const Instance::Bound& promised = binding.roots.parameters[index];
    accesses.push_back(whole_write(*promised.storage, promised.range));
    // It adds to what success clears, and leaves the marks of a failure as they are.
    accesses.back().mode = AccessMode::retraction;
  }
  if (const std::optional<Error> error = instance->unwritten_read(values)) {
    stream.fail(site.call, std::move(accesses), *error, false);
    return;
  }
  const bool has_aliases = instance->has_aliases(values, binding.roots);
  const bool is_large = instance->has_slack() && instance->arena_bytes(values) > kLargestLooseArenaBytes;
  if (has_aliases || is_large) {
    try {
      instance =
          instance_for(has_aliases ? Aliasing::possible : Aliasing::none, is_large ? Packing::tight : Packing::loose);
    } catch (const Error& error) {
      stream.fail(site.call, std::move(accesses), error, false);
      return;
    }
    values = instance->tape().evaluate(binding.words, {});
  }

  // The arena returns to the pool when this call ends, and the pool keeps later users behind the replay.
  std::shared_ptr<Storage> arena;
  if (instance->has_arena()) {
    const u64 size_bytes = instance->arena_bytes(values);
    if (size_bytes > device->max_buffer_bytes()) {
      throw bad_argument(site.call, "the temporaries that are live at once",
                         fmt::format("at most {} bytes, the device's largest buffer", device->max_buffer_bytes()),
                         fmt::format("{} bytes", size_bytes), ErrorCode::too_large);
    }
    arena = find_arena(size_bytes);
    accesses.push_back(whole_write(*arena, {0, size_bytes}));
  }
  Executable* const executable = instance->choose_executable(device, values);
  const auto enqueue = [&](Backend& backend, const FaultSlot& slot, const MessageSlot& messages = {}) {
    if (described_) return instance->forward(backend, stream.queue, binding.words, arena.get());
    if (executable == nullptr) return;
    instance->enqueue(backend, stream.queue, *executable, values, arena ? arena->lease.address() : 0, slot, messages);
  };
  Submission submission{.work = instance, .accesses = std::move(accesses)};
  if (const u64 words = instance->record_words(); words > 0) {
    return device->printing.issue(stream, std::move(submission), words, enqueue);
  }
  stream.issue(std::move(submission), enqueue);
}

void RecordingState::for_each_proved_plan(FunctionRef<void(ProvedPlan&)> visit) {
  // The other instances have the same kernels.
  if (instance_->proved_plan() == nullptr) return;
  visit(*instance_->proved_plan());
  const std::lock_guard lock(mutex_);
  for (const auto& [kind, instance] : other_instances_) {
    if (instance && instance->proved_plan() != nullptr) visit(*instance->proved_plan());
  }
}

void RecordingState::prove_ahead() {
  for_each_proved_plan([](ProvedPlan& plan) { plan.prove_ahead(); });
}

std::optional<std::string> RecordingState::proving_failure() {
  std::optional<std::string> failure;
  for_each_proved_plan([&](const ProvedPlan& plan) {
    if (!failure) failure = plan.failure();
  });
  return failure;
}

std::string RecordingState::explain() {
  std::string text = "recorded:\n" + instance_->describe_commands(*device);
  if (device->forwarder != nullptr) return text + "the server optimises it for itself\n";
  if (instance_->optimiser() == nullptr) return text + "it is replayed as recorded\n";
  if (const ProvedPlan* proved = instance_->proved_plan()) text += proved->explain();
  text += instance_->optimiser()->explain(*device);
  const std::lock_guard lock(mutex_);
  for (const auto& [kind, instance] : other_instances_) {
    if (!instance || instance->optimiser() == nullptr) continue;
    text += kind.first == Aliasing::possible ? "where arguments overlap, " : "where temporaries are large, ";
    if (const ProvedPlan* proved = instance->proved_plan()) text += proved->explain();
    text += instance->optimiser()->explain(*device);
  }
  return text;
}

void RecordingState::inline_into(Recorder& recorder, const CallSite& site, std::span<const Argument> arguments) const {
  for (Command& command : with_arguments(commands_, check_arguments(site, arguments), recorder.scope())) {
    recorder.add(std::move(command));
  }
}

}  // namespace reprise::detail
