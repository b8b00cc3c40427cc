#include "base/warning.hpp"

#include "runtime/stream_state.hpp"

namespace reprise::detail {

void warn(const Stream& stream, std::string text) {
  const StreamState& state = *Handles::state(stream);
  state.device->printing.say(
      {.stream = state.sinks, .sink = state.sinks->current(), .texts = {{MessageKind::warning, std::move(text)}}});
}

}  // namespace reprise::detail
