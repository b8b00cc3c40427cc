#include "runtime/pending_work.hpp"

#include "runtime/recording/recorder.hpp"
#include "runtime/stream_state.hpp"

namespace reprise::detail {

PendingWork& pending_work(const Stream& stream, FunctionRef<std::unique_ptr<PendingWork>()> make) {
  return Handles::state(stream)->pending_work(make);
}

std::shared_ptr<void> attachment(const Device& device, FunctionRef<std::shared_ptr<void>()> make) {
  return Handles::state(device)->attachment(make);
}

void fail(const Stream& stream, std::string_view call, std::span<const AnyBuffer> outputs, const Error& cause) {
  StreamState& state = *Handles::state(stream);
  try {
    const std::shared_ptr<Recorder> recorder = state.route(call, PendingRule::leave);
    if (recorder) recorder->doom(cause);
    if (recorder && recorder->form() == Recorder::Form::function) return;
    std::vector<Access> accesses;
    for (const AnyBuffer& buffer : outputs) {
      for (Access& output : whole_output(*state.device, buffer)) accesses.push_back(std::move(output));
    }
    state.fail(call, std::move(accesses), cause, recorder != nullptr);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every later call on the stream says why
  }
}

}  // namespace reprise::detail
