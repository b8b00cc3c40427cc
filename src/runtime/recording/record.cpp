// The public calls that make and replay recordings.

#include <fmt/core.h>
#include <reprise/record.hpp>

#include "base/errors.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/recording/recording_state.hpp"
#include "runtime/stream_state.hpp"

namespace reprise {
namespace detail {
namespace {

std::string describe(std::span<const Parameter> parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) {
    const char* opening = parameter.kind == Parameter::Kind::scalar   ? "Scalar<"
                          : parameter.kind == Parameter::Kind::buffer ? "Buffer<"
                                                                      : "Buffer<const ";
    text += fmt::format("{}{}{}>", text.empty() ? "" : ", ", opening, to_string(parameter.type));
  }
  return "(" + text + ")";
}

AnyRecording finish(const char* call, DeviceState& device, Recorder& recorder, std::span<const Parameter> parameters) {
  try {
    auto recording = recorder.finish({parameters.begin(), parameters.end()});
    recording->require_sound_inputs();
    return Handles::make<AnyRecording>(std::move(recording));
  } catch (const Error& cause) {
    device.scheduler.notice(cause);
    device.scheduler.require_usable(call);
    const Error incomplete(ErrorCode::incomplete_recording, cause.what(), cause.argument(), cause.expected(),
                           cause.received());
    throw Failure(incomplete).report(fmt::format("{}: the recording is missing an operation", call));
  }
}

}  // namespace
}  // namespace detail

using detail::Recorder;

std::span<const Parameter> AnyRecording::parameters() const noexcept { return state_->parameters; }

Device AnyRecording::device() const { return detail::Handles::make<Device>(state_->device); }

std::string AnyRecording::explain() const {
  state_->device->scheduler.require_usable("explain");
  return state_->explain();
}

void AnyRecording::require_parameters(std::span<const Parameter> expected) const {
  if (std::ranges::equal(expected, parameters())) return;
  throw detail::bad_argument("Recording", "recording", "one that takes " + detail::describe(expected),
                             "one that takes " + detail::describe(parameters()));
}

AnyRecording record(const Device& device, std::span<const Parameter> parameters,
                    detail::FunctionRef<void(Stream&, std::span<const Argument>)> body) {
  const std::shared_ptr<detail::DeviceState>& owner = detail::Handles::state(device);
  owner->scheduler.require_usable("record");
  const auto recorder = std::make_shared<Recorder>(owner, Recorder::Form::function);
  std::vector<Argument> stand_ins;
  stand_ins.reserve(parameters.size());
  for (u32 index = 0; index < parameters.size(); ++index) {
    stand_ins.push_back(recorder->parameter(index, parameters[index]));
  }
  const auto state = std::make_shared<detail::StreamState>(owner, recorder);
  auto stream = detail::Handles::make<Stream>(state);
  try {
    const detail::RecordingOnThisThread guard(*state, recorder);
    state->run_body([&] { body(stream, stand_ins); });
  } catch (...) {
    recorder->scope()->is_open = false;
    throw;
  }
  return detail::finish("record", *owner, *recorder, parameters);
}

void Stream::replay(const AnyRecording& recording, std::span<const Argument> arguments) const {
  detail::RecordingState& recorded = *detail::Handles::state(recording);
  state_->command(
      "replay",
      [&](const detail::CallSite& site, Recorder* recorder) {
        if (recorder == nullptr) {
          recorded.replay(*state_, site, arguments);
        } else if (recorder->form() != Recorder::Form::window) {
          recorded.inline_into(*recorder, site, arguments);
        } else {
          throw Error(ErrorCode::invalid_state,
                      "replay: a capture window cannot hold a replay; use rp::record, which inlines it");
        }
      },
      [&] {
        return recorded.device == state_->device ? recorded.outputs_of_refused(arguments)
                                                 : std::vector<detail::Access>();
      });
}

void Stream::prepare_capture() const { state_->prepare_capture(); }

void Stream::begin_capture() const { state_->begin_capture(); }

Recording<> Stream::end_capture() const {
  const std::shared_ptr<Recorder> recorder = state_->end_capture();
  try {
    return Recording<>(detail::finish("end_capture", *state_->device, *recorder, {}));
  } catch (const Error& error) {
    state_->fail("end_capture", recorder->outputs(), error, true);
    throw;
  }
}

CaptureStatus Stream::capture_status() const { return state_->capture_status(); }

}  // namespace reprise
