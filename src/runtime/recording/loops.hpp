#pragma once

#include "runtime/recording/recorder.hpp"

namespace reprise::detail {

struct LoopRequest {
  const char* call;
  const AnyScalar& max_turns;
  const std::vector<AnyBuffer>& swapped;
  /// Null for `repeat`.
  const AnyBuffer* flag = nullptr;
  AtCap at_cap = AtCap::stop;
  /// One writable u32. If it is empty, the loop has a temporary for that.
  AnyBuffer turns = {};
};

/// Checks a loop and adds it to `recorder`, with the commands that `body` adds.
void record_loop(const LoopRequest& request, DeviceState& device, Recorder& recorder, FunctionRef<void()> body);

}  // namespace reprise::detail
