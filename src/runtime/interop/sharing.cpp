#include "runtime/interop/sharing.hpp"

#include <fmt/core.h>

namespace reprise::detail {

Interop& interop_of(const DeviceState& device, std::string_view call) {
  if (Interop* interop = device.backend->interop()) return *interop;
  throw Error(ErrorCode::unsupported,
              fmt::format("{}: other code cannot point to the memory of {}; use a local cuda or cpu device, and "
                          "stream.copy between the two",
                          call, device.backend->info().name));
}

FailurePtr known_failure(DeviceState& device, const std::string& command, const Access& read) {
  Access copy = read;
  copy.contents = std::make_shared<Contents>();
  copy.contents->expected = device.scheduler.marks_of(*read.contents, read.range);
  return failure_of_inputs(command, {&copy, 1}, &Contents::expected);
}

void wait_for_uses(DeviceState& device, std::string_view call, const AnyBuffer& buffer) {
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
    device.scheduler.wait(call, {queue, storage_of(buffer).contents->last_use[queue]});
  }
}

void fail_from_outside(StreamState& stream, std::string_view call, std::vector<Access> outputs, const Error& cause,
                       bool is_thrown) {
  // These two codes would say that this device is gone.
  const bool is_about_a_device = cause.code() == ErrorCode::device_lost || cause.code() == ErrorCode::disposed;
  stream.fail(call, std::move(outputs), is_about_a_device ? Error(ErrorCode::not_computed, cause.what()) : cause,
              is_thrown);
}

}  // namespace reprise::detail
