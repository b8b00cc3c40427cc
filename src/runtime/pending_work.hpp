#pragma once

// What a layer that puts its commands off, as tensors do, needs of the runtime, which knows nothing else about it.

#include <reprise/error.hpp>
#include <reprise/stream.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace reprise::detail {

class Recorder;

class PendingWork {
 public:
  virtual ~PendingWork() = default;

  /// Issues what was put off. It is called with no lock held: before each call on the stream but `alloc`, its own
  /// calls included, and after the body of `record`, a loop or `time`, while that body's commands are still taken.
  virtual void run(const Stream& stream) noexcept = 0;
};

/// The stream's own, which the first call makes and the stream keeps. `make` may not use the stream.
PendingWork& pending_work(const Stream& stream, FunctionRef<std::unique_ptr<PendingWork>()> make);

/// The device's own, which the first call makes and the device keeps until it is closed. It may hold handles to it.
std::shared_ptr<void> attachment(const Device& device, FunctionRef<std::shared_ptr<void>()> make);

/// The stream of the innermost `record` or loop whose body this thread is in.
std::optional<Stream> stream_recorded_by_this_thread();

/// Calls `body` as if this thread were in no such body.
void outside_recording(FunctionRef<void()> body);

/// What takes the commands of that body, if it is one of `stream`. Otherwise null.
const std::shared_ptr<Recorder>& recorder_of_this_thread(const Stream& stream);

/// Calls `body` as if this thread were the one for which `recorder_of_this_thread(stream)` gave `recorder`.
void as_recorded_by(const Stream& stream, const std::shared_ptr<Recorder>& recorder, FunctionRef<void()> body);

/// Calls `body`, which may hold a lock that a message sink would take. What it would have delivered follows it.
void without_deliveries(FunctionRef<void()> body);

/// For a command that could not be issued: marks `outputs`, and dooms a recording that is being made. Otherwise `sync`
/// throws `cause` unless a read has. On a stream that takes no commands any more, it does nothing.
void fail(const Stream& stream, std::string_view call, std::span<const AnyBuffer> outputs, const Error& cause);

}  // namespace reprise::detail
