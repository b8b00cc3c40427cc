#include "runtime/stream_state.hpp"

#include <fmt/core.h>

#include "base/allowance.hpp"
#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "runtime/pending_work.hpp"
#include "runtime/recording/recorder.hpp"

namespace reprise::detail {
namespace {

// Enough chunks of a large write to keep the bus busy, and little enough to pin quickly.
constexpr u64 kMaxUploadBytesInFlight = mebibytes(32);

thread_local const RecordingOnThisThread* innermost_recording = nullptr;

Error out_of_order(std::string_view call, std::string_view problem) {
  return {ErrorCode::invalid_state, fmt::format("{}: {}", call, problem)};
}

Stream handle_of(const StreamState& stream) {
  return Handles::make<Stream>(std::const_pointer_cast<StreamState>(stream.shared_from_this()));
}

}  // namespace

RecordingOnThisThread::RecordingOnThisThread(const StreamState& stream, std::shared_ptr<Recorder> recorder)
    : stream_(&stream), recorder_(std::move(recorder)), outer_(std::exchange(innermost_recording, this)) {}

RecordingOnThisThread::~RecordingOnThisThread() { innermost_recording = outer_; }

std::optional<Stream> stream_recorded_by_this_thread() {
  if (innermost_recording == nullptr) return std::nullopt;
  return handle_of(innermost_recording->stream());
}

void outside_recording(FunctionRef<void()> body) {
  const RecordingOnThisThread* const innermost = std::exchange(innermost_recording, nullptr);
  try {
    body();
  } catch (...) {
    innermost_recording = innermost;
    throw;
  }
  innermost_recording = innermost;
}

const std::shared_ptr<Recorder>& recorder_of_this_thread(const Stream& stream) {
  static const std::shared_ptr<Recorder> kNone;
  const RecordingOnThisThread* const innermost = innermost_recording;
  return innermost != nullptr && &innermost->stream() == Handles::state(stream).get() ? innermost->recorder() : kNone;
}

void as_recorded_by(const Stream& stream, const std::shared_ptr<Recorder>& recorder, FunctionRef<void()> body) {
  if (!recorder) return outside_recording(body);
  const RecordingOnThisThread guard(*Handles::state(stream), recorder);
  body();
}

StreamState::StreamState(std::shared_ptr<DeviceState> owner, std::shared_ptr<Recorder> recorder)
    : device(std::move(owner)), queue(device->next_queue()), recorder_(std::move(recorder)) {}

StreamState::~StreamState() {
  if (!recorder_ || recorder_->form() != Recorder::Form::window || is_forked() || is_exiting()) return;
  try {
    fail("end_capture", recorder_->outputs(),
         {ErrorCode::incomplete_recording, "a stream was dropped inside its capture window, so its commands never ran"},
         true);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nothing can be read from a device that is closed or lost
  }
}

std::shared_ptr<Recorder> StreamState::route(std::string_view call, PendingRule pending) const {
  std::shared_ptr<Recorder> recorder = find_recorder(call);
  if (pending == PendingRule::run) run_pending();
  return recorder;
}

std::shared_ptr<Recorder> StreamState::find_recorder(std::string_view call) const {
  device->scheduler.require_usable(call);
  if (const RecordingOnThisThread* current = innermost_recording) {
    if (current->stream_ == this) return current->recorder_;
    const Error error = out_of_order(call, "this thread is recording, so it may use only the stream that is recorded");
    current->recorder_->doom(error);
    throw Error(error);
  }
  if (!may_have_recorder_) return nullptr;
  const std::lock_guard lock(mutex_);
  if (recorder_ && !recorder_->scope()->is_open) throw out_of_order(call, "this stream's recording has ended");
  return recorder_;
}

void StreamState::require_not_recording(std::string_view call) const {
  if (!route(call)) return;
  throw out_of_order(call, "this stream is being recorded, so there is no result to wait for until a replay");
}

void StreamState::command(std::string_view call, FunctionRef<void(const CallSite&, Recorder*)> body,
                          FunctionRef<std::vector<Access>()> outputs, PendingRule pending) {
  std::shared_ptr<Recorder> recorder;
  try {
    recorder = route(call, pending);
    body({call, *device, recorder ? recorder->scope().get() : nullptr}, recorder.get());
  } catch (...) {
    const Error error = current_error(call);
    device->scheduler.notice(error);
    device->scheduler.require_usable(call);
    // If `route` threw, what was put off has yet to run, and must not clear this command's marks.
    if (pending == PendingRule::run) run_pending();
    if (recorder) recorder->doom(error);
    // `record` promises to run nothing, so what it fails to record leaves buffers as they are.
    if (!recorder || recorder->form() != Recorder::Form::function) fail(call, outputs(), error, true);
    throw;
  }
}

PendingWork& StreamState::pending_work(FunctionRef<std::unique_ptr<PendingWork>()> make) {
  if (PendingWork* made = pending_.load(std::memory_order_acquire)) return *made;
  const std::lock_guard lock(mutex_);
  if (!pending_owner_) pending_owner_ = make();
  pending_.store(pending_owner_.get(), std::memory_order_release);
  return *pending_owner_;
}

void StreamState::run_pending() const {
  PendingWork* work = pending_.load(std::memory_order_acquire);
  if (work == nullptr) return;
  // It is no part of the call whose command makes it run.
  const ScopedAllowance unlimited(nullptr);
  work->run(handle_of(*this));
}

void StreamState::run_body(FunctionRef<void()> body) const {
  try {
    body();
  } catch (...) {
    run_pending();
    throw;
  }
  run_pending();
}

Moment StreamState::issue(Submission&& submission, FunctionRef<void(Backend&, const FaultSlot&)> enqueue) {
  submission.queue = queue;
  submission.log = log_;
  if (verdict) submission.verdict = verdict;
  const Moment moment = device->scheduler.issue(std::move(submission), enqueue);
  for (Point last = last_point_; last < moment.point && !last_point_.compare_exchange_weak(last, moment.point);) {
  }
  return moment;
}

Moment StreamState::issue(Submission&& submission) {
  return issue(std::move(submission), [](Backend&, const FaultSlot&) {});
}

void StreamState::fail(std::string_view call, std::vector<Access> accesses, const Error& cause, bool is_thrown) {
  device->scheduler.notice(cause);
  std::erase_if(accesses, [](const Access& access) { return !is_write(access.mode); });
  issue({.work = std::make_shared<Work>(std::string(call)),
         .accesses = std::move(accesses),
         .failure = make_failure(cause),
         .is_thrown = is_thrown});
}

void StreamState::sync() {
  require_not_recording("sync");
  const FailurePtr failure = device->scheduler.sync(last_moment(), *log_);
  device->printing.deliver();
  device->host_pool.unpin_idle();
  device->write_combined_pool.unpin_idle();
  if (failure) throw failure->report("sync: a command of this stream failed");
  sinks->rethrow();
}

std::shared_ptr<Storage> StreamState::allocate(std::string_view call, u64 size_bytes, Recorder* recorder) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Reservation> reservation = reservation_;
  lock.unlock();
  const bool is_in_window = recorder != nullptr && recorder->form() == Recorder::Form::window;
  if (!reservation || (recorder != nullptr && !is_in_window)) return device->allocate(call, size_bytes, queue);

  MemoryPool::Lease reserved = reservation->take(size_bytes);
  auto storage = reserved ? device->make_storage(std::move(reserved), size_bytes, queue)
                          : device->allocate(call, size_bytes, queue);
  storage->reservation = reservation;
  storage->phase = is_in_window ? Reservation::Phase::window : Reservation::Phase::warm_up;
  reservation->count(storage->phase, size_bytes);
  if (!is_in_window) return storage;

  recorder->adopt(storage);
  const u64 needed_bytes = reservation->usage(Reservation::Phase::window).live_bytes;
  const u64 reserved_bytes = reservation->usage(Reservation::Phase::warm_up).peak_bytes;
  if (needed_bytes > reserved_bytes) {
    recorder->doom({ErrorCode::out_of_memory,
                    fmt::format("{}: the window holds {} bytes, but its warm-up held at most {}; warm up with the same "
                                "commands, or use rp::record, which plans its own memory",
                                call, needed_bytes, reserved_bytes)});
  }
  return storage;
}

void StreamState::pace_upload(std::string_view call, Moment moment, u64 size_bytes) {
  std::unique_lock lock(mutex_);
  if (uploads_.empty() || uploads_.back().first.point != moment.point) uploads_.emplace_back(moment, 0);
  uploads_.back().second += size_bytes;
  upload_bytes_ += size_bytes;
  Moment oldest{queue, 0};
  while (!uploads_.empty() && (upload_bytes_ > kMaxUploadBytesInFlight ||
                               uploads_.front().first.point <= device->scheduler.settled_point(queue))) {
    oldest = uploads_.front().first;
    upload_bytes_ -= uploads_.front().second;
    uploads_.pop_front();
  }
  lock.unlock();
  device->scheduler.wait(call, oldest);
}

void StreamState::require_plain_stream(std::string_view call) const {
  const std::shared_ptr<Recorder> recorder = route(call);
  if (recorder && (recorder->form() != Recorder::Form::window || recorder->is_in_loop())) {
    throw out_of_order(call, "a capture window cannot open or end inside rp::record or a loop's body");
  }
}

void StreamState::prepare_capture() {
  require_plain_stream("prepare_capture");
  const std::lock_guard lock(mutex_);
  if (reservation_) throw out_of_order("prepare_capture", "this stream has a capture already; end that one first");
  reservation_ = std::make_shared<Reservation>();
}

void StreamState::begin_capture() {
  require_plain_stream("begin_capture");
  const std::lock_guard lock(mutex_);
  if (!reservation_) throw out_of_order("begin_capture", "call prepare_capture first, and then run a warm-up pass");
  if (recorder_) throw out_of_order("begin_capture", "this stream's window is open already");
  recorder_ = std::make_shared<Recorder>(device, Recorder::Form::window);
  may_have_recorder_ = true;
}

std::shared_ptr<Recorder> StreamState::end_capture() {
  require_plain_stream("end_capture");
  const std::lock_guard lock(mutex_);
  const bool was_prepared = std::exchange(reservation_, nullptr) != nullptr;
  may_have_recorder_ = false;
  if (recorder_) return std::exchange(recorder_, nullptr);
  throw out_of_order("end_capture", was_prepared
                                        ? "begin_capture was never called, so the prepared capture is discarded"
                                        : "this stream has no open window; only the stream that began one can end it");
}

CaptureStatus StreamState::capture_status() const {
  refuse_if_forked("capture_status");
  const std::lock_guard lock(mutex_);
  if (recorder_ && recorder_->scope()->is_open) return CaptureStatus::recording;
  return reservation_ ? CaptureStatus::prepared : CaptureStatus::idle;
}

std::vector<Access> whole_output(const DeviceState& device, const AnyBuffer& buffer) {
  if (!can_mark(device, buffer)) return {};
  return {whole_write(storage_of(buffer), range_of(buffer))};
}

}  // namespace reprise::detail
