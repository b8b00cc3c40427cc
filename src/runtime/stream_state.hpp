#pragma once

#include <reprise/stream.hpp>

#include <deque>
#include <mutex>

#include "runtime/argument_checks.hpp"
#include "runtime/device_state.hpp"

namespace reprise::detail {

class PendingWork;
class Recorder;

/// Whether a call first runs its stream's `PendingWork`.
enum class PendingRule : u8 { run, leave };

/// What lies behind a `Stream`.
class StreamState : public std::enable_shared_from_this<StreamState> {
 public:
  /// With a `recorder`, this is the stream that `record` hands to its body.
  explicit StreamState(std::shared_ptr<DeviceState> owner, std::shared_ptr<Recorder> recorder = nullptr);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState();

  /// The recorder that takes this stream's commands from this thread, or null if they are to run. Throws if the
  /// device cannot be used, or if this thread is recording on another stream.
  std::shared_ptr<Recorder> route(std::string_view call, PendingRule pending = PendingRule::run) const;
  /// Like `route`, for a call that waits for the device and so cannot be recorded.
  void require_not_recording(std::string_view call) const;

  /// Calls `body(site, recorder or null)`. If that throws, the command is missing from the recording, and what
  /// `outputs()` gives is marked.
  void command(std::string_view call, FunctionRef<void(const CallSite&, Recorder*)> body,
               FunctionRef<std::vector<Access>()> outputs, PendingRule pending = PendingRule::run);

  PendingWork& pending_work(FunctionRef<std::unique_ptr<PendingWork>()> make);
  void run_pending() const;
  /// Calls `body` of a recording or a loop, and then runs what it left pending, even if it throws.
  void run_body(FunctionRef<void()> body) const;

  Moment issue(Submission&& submission, FunctionRef<void(Backend&, const FaultSlot&)> enqueue);
  Moment issue(Submission&& submission);
  /// Marks the writes among `accesses`. Unless `is_thrown`, `sync` throws `cause`.
  void fail(std::string_view call, std::vector<Access> accesses, const Error& cause, bool is_thrown);
  void sync();
  /// When the commands issued so far will have finished.
  [[nodiscard]] Moment last_moment() const { return {queue, last_point_}; }
  [[nodiscard]] std::shared_ptr<FailureWatch> watch_failures() const { return device->scheduler.watch(*log_); }

  /// Real memory, which a capture counts.
  std::shared_ptr<Storage> allocate(std::string_view call, u64 size_bytes, Recorder* recorder);
  /// Notes host memory that a write holds until `moment`, and waits while this stream's writes hold too much.
  void pace_upload(std::string_view call, Moment moment, u64 size_bytes);

  void prepare_capture();
  void begin_capture();
  /// Leaves the stream idle.
  std::shared_ptr<Recorder> end_capture();
  [[nodiscard]] CaptureStatus capture_status() const;

  const std::shared_ptr<DeviceState> device;
  const QueueIndex queue;
  const std::shared_ptr<Sinks> sinks = std::make_shared<Sinks>();
  /// For a stream that one thread has to itself: while this is set, it gets each command's failure in place of `sync`.
  std::shared_ptr<Verdict> verdict;

 private:
  std::shared_ptr<Recorder> find_recorder(std::string_view call) const;
  void require_plain_stream(std::string_view call) const;

  const std::shared_ptr<FailureLog> log_ = std::make_shared<FailureLog>();
  std::atomic<Point> last_point_{0};

  mutable std::mutex mutex_;
  std::shared_ptr<Recorder> recorder_;
  // Spares most commands the lock.
  std::atomic<bool> may_have_recorder_ = recorder_ != nullptr;
  // Set from `prepare_capture` to `end_capture`.
  std::shared_ptr<Reservation> reservation_;
  std::deque<std::pair<Moment, u64>> uploads_;
  u64 upload_bytes_ = 0;
  std::unique_ptr<PendingWork> pending_owner_;
  // Read without the lock, by every call.
  std::atomic<PendingWork*> pending_{nullptr};
};

/// While one lives, this thread's commands on `stream` go to `recorder`, and those on any other stream are refused.
class RecordingOnThisThread {
 public:
  RecordingOnThisThread(const StreamState& stream, std::shared_ptr<Recorder> recorder);
  RecordingOnThisThread(const RecordingOnThisThread&) = delete;
  RecordingOnThisThread& operator=(const RecordingOnThisThread&) = delete;
  ~RecordingOnThisThread();

  [[nodiscard]] const StreamState& stream() const { return *stream_; }
  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }

 private:
  friend StreamState;
  const StreamState* stream_;
  std::shared_ptr<Recorder> recorder_;
  const RecordingOnThisThread* outer_;
};

/// For `StreamState::command`: all of `buffer`, if it can be marked.
std::vector<Access> whole_output(const DeviceState& device, const AnyBuffer& buffer);

}  // namespace reprise::detail
