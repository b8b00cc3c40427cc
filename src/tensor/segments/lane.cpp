#include "tensor/segments/lane.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/handles.hpp"
#include "base/process.hpp"
#include "tensor/op_table.hpp"
#include "tensor/segments/plan_cache.hpp"
#include "tensor/segments/run_segment.hpp"

namespace reprise {

detail::tensors::Array::~Array() { lane.drop(*this); }

namespace lazy {

using detail::Handles;

namespace {

void start_device(const Stream& stream) noexcept {
  try {
    stream.flush();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the device is closed or lost, which the read will say
  }
}

}  // namespace

Lane& Lane::of(const Stream& stream) {
  return static_cast<Lane&>(detail::pending_work(stream, [] { return std::make_unique<Lane>(); }));
}

void Lane::append(const Stream& stream, const Op& op) {
  const std::string_view call = row_of(op.code).name;
  detail::refuse_if_forked(call);
  std::vector<Import> imports;
  for (const Operand& operand : op.operands) {
    if (operand.array == nullptr) continue;
    if (operand.source == Source::target) operand.array->lane.run_readers(*operand.array);
    if (&operand.array->lane == this) continue;
    if (const Device there = operand.array->stream.device(); there != stream.device()) {
      throw detail::bad_argument(call, "each tensor", "on " + stream.device().info().name,
                                 "one on " + there.info().name + "; use copy(x, stream), or in Python x.to(device)");
    }
    imports.push_back(operand.array->lane.lend(*operand.array, stream));
  }

  const std::shared_ptr<detail::Recorder>& recorder = detail::recorder_of_this_thread(stream);
  std::unique_lock lock(mutex_);
  // Closing only now gives the temporaries of the last op the time to go.
  if (early_start_.is_due()) {
    lock.unlock();
    close(stream, Reason::early_start);
    lock.lock();
  }
  while (!segment_.empty() && (recorder != recorder_ || segment_.should_close(options_))) {
    lock.unlock();
    run(stream);
    lock.lock();
  }
  if (segment_.empty()) recorder_ = recorder;
  segment_.append(op, *this, imports);
  early_start_.note(op);
  has_ops_.store(true, std::memory_order_release);
  ++stats_.ops;
}

void Lane::close(const Stream& stream, Reason reason) noexcept {
  if (!has_ops_.load(std::memory_order_acquire) || detail::is_forked()) return;
  // A sink may use tensors, on this thread or on one that a delivery here would wait for.
  detail::without_deliveries([&] {
    const std::lock_guard lock(mutex_);
    if (is_running_ || segment_.empty()) return;
    if (reason == Reason::early_start) {
      if (!early_start_.is_due()) return;
      early_start_.pass_cut();
      if (recorder_ || is_issued_inline(stream)) return;
    }
    is_running_ = true;
    std::shared_ptr<const Plan> repeated;
    detail::as_recorded_by(stream, std::exchange(recorder_, nullptr),
                           [&] { repeated = run_segment(stream, segment_, options_, stats_); });
    if (reason == Reason::early_start) {
      start_device(stream);
    } else {
      // A CPU's workers need the cores that the host would go on using.
      const bool may_cut =
          reason == Reason::read && options_.start_early && stream.device().info().kind != DeviceKind::cpu;
      if (may_cut && repeated) early_start_.learn(segment_, *repeated, stream.device().info());
      early_start_.end_step(may_cut);
    }
    segment_.clear();
    is_running_ = false;
    has_ops_.store(false, std::memory_order_release);
  });
}

bool Lane::may_write(const Array& array) const {
  // One exposed array may be written through another.
  if (array.is_exposed && !segment_.writes.empty()) return true;
  if (array.slot == Array::kNoSlot) return false;
  const Segment::Slot& slot = segment_.slots[array.slot];
  return !slot.is_input || slot.is_written;
}

Import Lane::lend(Array& array, const Stream& reader) {
  std::unique_lock lock(mutex_);
  if (may_write(array)) {
    lock.unlock();
    run(array.stream);
    lock.lock();
  }
  array.is_pinned = true;
  if (!array.loan) array.loan = std::make_shared<Loan>();
  auto& readers = array.loan->readers;
  if (std::ranges::none_of(readers, [&](const auto& known) { return known.lock() == Handles::state(reader); })) {
    std::erase_if(readers, [](const auto& known) { return known.expired(); });
    readers.emplace_back(Handles::state(reader));
  }
  return {&array, array.loan, array.buffer, array.failure, array.is_exposed};
}

void Lane::run_readers(Array& array) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Loan> loan = array.loan;
  if (!loan) return;
  const auto readers = loan->readers;
  lock.unlock();
  const std::optional<Stream> recorded = detail::stream_recorded_by_this_thread();
  for (const auto& reader : readers) {
    auto state = reader.lock();
    if (!state) continue;
    const auto stream = Handles::make<Stream>(std::move(state));
    if (stream == recorded) continue;
    Lane& lane = of(stream);
    std::unique_lock other(lane.mutex_);
    if (!lane.segment_.has(loan)) continue;
    other.unlock();
    lane.run(stream);
  }
}

AnyBuffer Lane::buffer_of(Array& array, bool exposes) {
  detail::refuse_if_forked("buffer");
  // The user may write the buffer from any stream, which then must follow every pending read.
  if (exposes) run_readers(array);
  close(array.stream, exposes ? Reason::other : Reason::read);
  std::unique_lock lock(mutex_);
  array.is_exposed |= exposes;
  const std::shared_ptr<const Failure> failure = array.failure;
  if (!failure) return array.buffer;
  lock.unlock();
  std::byte unread{};
  if (failure->witness) array.stream.read_bytes(failure->witness, {&unread, 1});
  throw Error(failure->cause);
}

void Lane::drop(Array& array) noexcept {
  if (detail::is_forked()) return;
  std::unique_lock lock(mutex_);
  if (array.slot == Array::kNoSlot) return;
  // Its buffer can still be read, and nothing may be left to keep the stream alive until it is.
  const bool is_awaited = segment_.slots[array.slot].is_written && (array.is_exposed || array.is_pinned);
  segment_.drop(array);
  lock.unlock();
  if (is_awaited && !detail::is_exiting()) run(array.stream);
}

void Lane::note_failed_read() {
  const std::lock_guard lock(mutex_);
  early_start_.note_failure();
}

void Lane::set_options(const Stream& stream, const TensorOptions& options) {
  run(stream);
  const std::lock_guard lock(mutex_);
  options_ = options;
  early_start_ = {};
}

TensorOptions Lane::options() const {
  const std::lock_guard lock(mutex_);
  return options_;
}

TensorStats Lane::stats() const {
  const std::lock_guard lock(mutex_);
  TensorStats stats = stats_;
  stats.pending = segment_.summary();
  return stats;
}

}  // namespace lazy

void set_tensor_options(const Stream& stream, const TensorOptions& options) {
  detail::refuse_if_forked("set_tensor_options");
  const auto require_positive = [](const char* name, u32 value) {
    if (value == 0) throw detail::bad_argument("set_tensor_options", name, "at least 1", "0");
  };
  require_positive("max_segment_ops", options.max_segment_ops);
  require_positive("patience_ops", options.patience_ops);
  require_positive("max_cached_recordings", options.max_cached_recordings);
  lazy::Lane::of(stream).set_options(stream, options);
}

TensorOptions tensor_options(const Stream& stream) {
  detail::refuse_if_forked("tensor_options");
  return lazy::Lane::of(stream).options();
}

TensorStats tensor_stats(const Stream& stream) {
  detail::refuse_if_forked("tensor_stats");
  TensorStats stats = lazy::Lane::of(stream).stats();
  stats.cached_recordings = lazy::PlanCache::of(stream.device())->size();
  return stats;
}

}  // namespace reprise
