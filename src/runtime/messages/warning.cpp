#include "base/warning.hpp"

#include "runtime/stream_state.hpp"

namespace reprise::detail {

void warn(const Stream& stream, std::string text) {
  Sinks& sinks = *Handles::state(stream)->sinks;
  sinks.send(sinks.current().get(), {MessageKind::warning, std::move(text)});
}

}  // namespace reprise::detail
