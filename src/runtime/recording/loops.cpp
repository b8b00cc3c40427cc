// `repeat` and `repeat_while`. On a stream that is not recording, a loop is a recording that is replayed at once.

#include "runtime/recording/loops.hpp"

#include <reprise/stream.hpp>

#include <limits>

#include "base/errors.hpp"
#include "runtime/recording/loop_control.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/recording/recording_state.hpp"
#include "runtime/stream_state.hpp"

namespace reprise {
namespace detail {
namespace {

Scalar<u64> fits_u32(const CallSite& site, const char* name, const Scalar<u64>& value, const char* reason) {
  return require(value, Requirement::Relation::at_most, u64{std::numeric_limits<u32>::max()}, [&] {
    return Requirement{
        .call = std::string(site.call), .argument = name, .reason = reason, .code = ErrorCode::too_large};
  });
}

void add_copy_back(const CallSite& site, DeviceState& device, const AnyBuffer& first, const AnyBuffer& second,
                   LoopCommand& loop) {
  check_buffer(site, "a swapped buffer", first, true);
  check_buffer(site, "a swapped buffer", second, true);
  const Scalar<u64> count = fits_u32(site, "the size of a swapped buffer", check_alike(site, "b", second, "a", first),
                                     "it is counted in u32");
  if (!loop.flag && loop.max_turns.is_known() && bits_of(loop.max_turns) % 2 == 0 && count.is_known()) return;
  const Buffer<const u32> odd(loop.state.slice(u32{kLoopOdd}, 1));
  const Argument arguments[] = {second, first};
  loop.copies_back.push_back({check_launch(site, device.builtins.copy(first.type()), threads(odd, count), arguments)});
}

LoopCommand check_loop(const LoopRequest& request, DeviceState& device, Recorder& recorder) {
  const CallSite site{request.call, device, recorder.scope().get()};
  const char* name = request.flag != nullptr ? "max_turns" : "count";
  LoopCommand loop{.max_turns = fits_u32(site, name, check_count(site, name, request.max_turns), "turns are u32"),
                   .at_cap = request.at_cap,
                   .swapped = request.swapped};
  if (request.flag != nullptr) {
    check_buffer(site, "flag", *request.flag, false);
    if (request.flag->extent().is_known() && request.flag->size() == 0) {
      throw bad_argument(site.call, "flag", "a buffer with an element", "an empty one");
    }
    loop.flag = request.flag->slice(0, 1);
  }
  loop.turns = request.turns ? request.turns : recorder.temporary(element_type_of<u32>(), u64{1});
  loop.state = recorder.temporary(element_type_of<u32>(), u64{kLoopStateSize});
  for (std::size_t index = 0; index < loop.swapped.size(); index += 2) {
    add_copy_back(site, device, loop.swapped[index], loop.swapped.at(index + 1), loop);
  }
  return loop;
}

}  // namespace

// The body comes first, so that a loop that is refused knows what it would have written.
void record_loop(const LoopRequest& request, DeviceState& device, Recorder& recorder, FunctionRef<void()> body) {
  std::vector<Command> commands = recorder.collect(body);
  std::optional<LoopCommand> loop;
  try {
    loop = check_loop(request, device, recorder);
  } catch (...) {
    for (Command& command : commands) recorder.add(std::move(command));
    throw;
  }
  loop->body = std::move(commands);
  recorder.add({std::move(*loop)});
}

namespace {

void run_loop(const LoopRequest& request, Stream& stream, const CallSite& site, FunctionRef<void()> body) {
  StreamState& state = *Handles::state(stream);
  const auto recorder = std::make_shared<Recorder>(state.device, Recorder::Form::loop);
  std::shared_ptr<RecordingState> recording;
  try {
    {
      const RecordingOnThisThread guard(state, recorder);
      record_loop(request, *state.device, *recorder, body);
    }
    try {
      recording = recorder->finish({});
    } catch (const Error& error) {
      // Like a launch that cannot compile, this is nothing wrong on the call's face.
      state.fail(site.call, recorder->outputs(), error, false);
      return;
    }
    recording->replay(state, site, {});
  } catch (...) {
    state.fail(site.call, recording ? recording->outputs_of_refused({}) : recorder->outputs(), current_error(site.call),
               true);
    throw;
  }
}

void add_loop(const LoopRequest& request, Stream stream, FunctionRef<void(Stream&)> body) {
  StreamState& state = *Handles::state(stream);
  Stream given = stream;
  const auto call_body = [&] { state.run_body([&] { body(given); }); };
  state.command(
      request.call,
      [&](const CallSite& site, Recorder* recorder) {
        if (recorder != nullptr) {
          record_loop(request, *state.device, *recorder, call_body);
        } else {
          run_loop(request, stream, site, call_body);
        }
      },
      [&] {
        std::vector<Access> outputs;
        for (const AnyBuffer& buffer : request.swapped) {
          for (Access& output : whole_output(*state.device, buffer)) outputs.push_back(std::move(output));
        }
        return outputs;
      });
}

}  // namespace
}  // namespace detail

void Stream::repeat_any(const Count& count, const Swapping& swaps, detail::FunctionRef<void(Stream&)> body) const {
  detail::add_loop({"repeat", count, detail::Handles::buffers(swaps)}, *this, body);
}

Buffer<u32> Stream::repeat_while_any(const AnyBuffer& flag, const Count& max_turns, const Swapping& swaps, AtCap at_cap,
                                     detail::FunctionRef<void(Stream&)> body) const {
  const Buffer<u32> turns = alloc<u32>(1);
  detail::add_loop({"repeat_while", max_turns, detail::Handles::buffers(swaps), &flag, at_cap, turns}, *this, body);
  return turns;
}

}  // namespace reprise
