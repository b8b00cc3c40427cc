#include "base/warning.hpp"

#include "runtime/stream_state.hpp"

namespace reprise::detail {

void warn(const Stream& stream, std::string text) {
  const StreamState& state = *Handles::state(stream);
  // A command's messages are posted when it settles, so the warning would overtake those of one in flight.
  if (const Moment last = state.last_moment(); last.point != 0) state.device->scheduler.wait("warning", last);
  state.device->printing.say(
      {.stream = state.sinks, .sink = state.sinks->current(), .texts = {{MessageKind::warning, std::move(text)}}});
}

}  // namespace reprise::detail
