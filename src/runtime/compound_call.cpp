#include "runtime/compound_call.hpp"

#include <utility>
#include <vector>

#include "runtime/stream_state.hpp"

namespace reprise::detail {

void compound_call(const Stream& stream, std::string_view call, std::initializer_list<AnyBuffer> outputs,
                   FunctionRef<void()> body) {
  StreamState& state = *Handles::state(stream);
  state.command(
      call, [&](const CallSite&, Recorder*) { body(); },
      [&] {
        std::vector<Access> accesses;
        for (const AnyBuffer& buffer : outputs) {
          for (Access& output : whole_output(*state.device, buffer)) accesses.push_back(std::move(output));
        }
        return accesses;
      });
}

}  // namespace reprise::detail
