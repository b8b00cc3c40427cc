#include "collective/refusals.hpp"

#include <fmt/core.h>
#include <reprise/interop.hpp>

#include "collective/mpi_process.hpp"

namespace reprise::collective {

Error bad(std::string argument, std::string expected, std::string received) {
  std::string message = fmt::format("expected {} to be {}, received {}", argument, expected, received);
  return {ErrorCode::invalid_argument, std::move(message), std::move(argument), std::move(expected),
          std::move(received)};
}

void check_buffer(const Device& device, const Stream& stream, const char* name, const AnyBuffer& buffer,
                  bool is_written) {
  const std::string& here = device.info().name;
  if (stream.device() != device) throw bad("`stream`", "one of the communicator's device, " + here, "another's");
  if (stream.capture_status() == CaptureStatus::recording) {
    throw Error(ErrorCode::invalid_state, "a call between ranks cannot be recorded");
  }
  if (!buffer) throw bad(name, "a buffer", "an empty handle");
  if (buffer.device() != device) throw bad(name, "a buffer on the communicator's device, " + here, "another's");
  if (is_written && buffer.is_read_only()) throw bad(name, "writable", "a read-only buffer");
  mpi_count(u64{buffer.size()} * buffer.type().lanes);
}

void mark_refused(const Stream& stream, const AnyBuffer& output, const Error& cause) {
  const bool can_mark = output && !output.is_read_only() && output.device() == stream.device();
  try {
    mark_failed(stream, can_mark ? output : AnyBuffer(), cause, {.is_thrown = true});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a recording is doomed, or the device is gone
  }
}

}  // namespace reprise::collective
