#include "runtime/scheduler.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "runtime/forwarder.hpp"
#include "runtime/thread_borrower.hpp"

namespace reprise::detail {
namespace {

// A stream that never waits still settles its commands, and frees what they hold, this often.
constexpr u32 kCommandsPerSignal = 256;
// How soon a waiting thread notices that another has closed or lost the device.
constexpr std::chrono::milliseconds kWaitSlice{20};

}  // namespace

Scheduler::Scheduler(Backend& backend)
    : backend_(backend), forwarder_(backend.forwarder()), borrower_(dynamic_cast<ThreadBorrower*>(&backend)) {}

void Scheduler::require_usable(std::string_view call) const {
  refuse_if_forked(call);
  if (is_closed_) throw Error(ErrorCode::disposed, std::string(call) + ": the device was closed");
  if (is_lost_) throw Error(ErrorCode::device_lost, std::string(call) + ": the device was lost: " + loss_reason_);
}

void Scheduler::lose(const Error& error) {
  std::call_once(loss_once_, [&] { loss_reason_ = error.what(); });
  is_lost_ = true;
  if (borrower_ != nullptr) borrower_->release_borrowed();
}

void Scheduler::notice(const Error& error) {
  if (error.code() == ErrorCode::device_lost) lose(error);
}

// Once a signal or a wait has failed, nobody can tell which of the queued commands ran.
template <class Call>
auto Scheduler::or_lose_device(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    lose(error);
    throw Error(ErrorCode::device_lost, "the device was lost: " + loss_reason_);
  }
}

// True if the point was kept for this thread to run.
bool Scheduler::signal(QueueIndex index, Point point, bool lends_thread) {
  Queue& queue = queues_[index];
  if (point <= queue.signalled) return false;
  const bool is_kept = or_lose_device([&] {
    if (lends_thread && borrower_ != nullptr) return borrower_->signal_or_keep(index);
    backend_.signal(index);
    return false;
  });
  ++queue.signalled;
  queue.unsignalled_commands = 0;
  return is_kept;
}

// False if there was no need.
bool Scheduler::order_after(QueueIndex queue, Moment moment) {
  Point& followed = queues_[queue].followed[moment.queue];
  if (moment.point <= followed || moment.point <= queues_[moment.queue].settled) return false;
  signal(moment.queue, moment.point);
  or_lose_device([&] { backend_.follow(queue, moment.queue, moment.point); });
  followed = moment.point;
  return true;
}

void Scheduler::follow(QueueIndex queue, Moment moment) {
  require_usable("follow");
  const std::lock_guard lock(mutex_);
  order_after(queue, moment);
}

void Scheduler::order_after_conflicts(Pending& entry) {
  const QueueIndex own = entry.command.queue;
  for (QueueIndex other = 0; other < kQueueCount; ++other) {
    if (other == own || queues_[other].pending.empty()) continue;
    Point point = 0;
    for (const Access& access : entry.command.accesses) {
      const Contents& contents = *access.contents;
      point = std::max(point, is_write(access.mode) ? contents.last_use[other].load() : contents.last_write[other]);
    }
    if (order_after(own, {other, point})) entry.after[other] = point;
  }
}

void Scheduler::run(Pending& entry, FunctionRef<void(Backend&, const FaultSlot&)> enqueue) {
  Submission& command = entry.command;
  try {
    FaultSlot slot;
    if (forwarder_ == nullptr && command.work->can_fault()) {
      slot = queues_[command.queue].fault_slots.acquire(backend_, command.queue);
      entry.fault_slot = slot.index;
    }
    enqueue(backend_, slot);
  } catch (const Error& error) {
    notice(error);
    require_usable(command.work->name());
    entry.expected_failure = command.failure = make_failure(error);
  }
  if (forwarder_ != nullptr) entry.forwarded = forwarder_->commands_given(command.queue);
}

Moment Scheduler::issue(Submission&& submission, FunctionRef<void(Backend&, const FaultSlot&)> enqueue) {
  const QueueIndex index = submission.queue;
  Queue& queue = queues_[index];
  require_usable(submission.work->name());
  std::unique_lock lock(mutex_);
  while (queue.pending.size() >= kMaxInFlight) {
    const Moment half_way{index, queue.pending[kMaxInFlight / 2].point};
    lock.unlock();
    wait(submission.work->name(), half_way);
    lock.lock();
  }

  Pending entry{.command = std::move(submission), .serial = ++last_serial_, .point = queue.signalled + 1};
  Submission& command = entry.command;
  if (is_led_) {
    for (const Access& access : command.accesses) access.contents->last_use[index] = entry.point;
    command.accesses.clear();
  }
  order_after_conflicts(entry);
  if (command.is_thrown) command.failure->note_thrown(entry.serial);
  entry.expected_failure = command.failure
                               ? command.failure
                               : failure_of_inputs(command.work->name(), command.accesses, &Contents::expected);
  if (!entry.expected_failure) run(entry, enqueue);
  apply_outcome(command.accesses, entry.expected_failure, &Contents::expected);
  const Moment moment{index, entry.point};
  for (const Access& access : command.accesses) {
    access.contents->last_use[index].store(moment.point, std::memory_order_relaxed);
    if (is_write(access.mode)) access.contents->last_write[index] = moment.point;
  }
  queue.pending.push_back(std::move(entry));

  if (++queue.unsignalled_commands >= kCommandsPerSignal) {
    signal(index, moment.point);
    settle_through({index, or_lose_device([&] { return backend_.reached(index); })});
  }
  return moment;
}

Moment Scheduler::issue(Submission&& submission) {
  return issue(std::move(submission), [](Backend&, const FaultSlot&) {});
}

void Scheduler::flush(QueueIndex index) {
  require_usable("flush");
  const std::lock_guard lock(mutex_);
  if (!queues_[index].pending.empty()) signal(index, queues_[index].pending.back().point);
}

bool Scheduler::wait_unless_closed(Moment moment, std::chrono::nanoseconds timeout, bool heeds_close) {
  std::unique_lock lock(mutex_);
  if (moment.point <= queues_[moment.queue].settled) return true;
  const bool is_kept = signal(moment.queue, moment.point, heeds_close && timeout == kForever);
  lock.unlock();
  if (is_kept) borrower_->run_kept_point(moment.queue);
  for (auto left = std::max(timeout, std::chrono::nanoseconds::zero());;) {
    const auto slice = std::min<std::chrono::nanoseconds>(left, kWaitSlice);
    if (or_lose_device([&] { return backend_.wait(moment.queue, moment.point, slice); })) break;
    left -= slice;
    if (left.count() == 0 || is_lost_ || (heeds_close && is_closed_)) return false;
  }
  lock.lock();
  settle_through(moment);
  return true;
}

bool Scheduler::wait(std::string_view call, Moment moment, std::chrono::nanoseconds timeout) {
  require_usable(call);
  const bool is_reached = wait_unless_closed(moment, timeout, true);
  require_usable(call);
  return is_reached;
}

FailurePtr Scheduler::sync(Moment moment, FailureLog& log) {
  wait("sync", moment);
  const std::lock_guard lock(mutex_);
  return log.take_through(last_serial_);
}

std::shared_ptr<FailureWatch> Scheduler::watch(FailureLog& log) {
  const std::lock_guard lock(mutex_);
  auto watch = std::make_shared<FailureWatch>(FailureWatch{last_serial_});
  log.add_watch(watch);
  return watch;
}

FailurePtr Scheduler::first_failure(const FailureWatch& watch) {
  const std::lock_guard lock(mutex_);
  return watch.first;
}

void Scheduler::note_thrown(const Failure& failure) {
  const std::lock_guard lock(mutex_);
  failure.note_thrown(last_serial_);
}

FailurePtr Scheduler::probe(const std::string& command, std::span<const Access> accesses) {
  std::unique_lock lock(mutex_);
  Points writers{};
  for (const Access& access : accesses) {
    if (is_write(access.mode)) continue;
    for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
      writers[queue] = std::max(writers[queue], access.contents->last_write[queue]);
    }
  }
  lock.unlock();
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) wait(command, {queue, writers[queue]});
  lock.lock();
  return failure_of_inputs(command, accesses, &Contents::expected);
}

bool Scheduler::may_yet_fault() {
  poll();
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(queues_, [](const Queue& queue) {
    return std::ranges::any_of(queue.pending, [](const Pending& entry) { return entry.command.work->can_fault(); });
  });
}

bool Scheduler::is_untouched(const Contents& contents, u64 size_bytes) {
  const std::lock_guard lock(mutex_);
  return contents.expected.marked_bytes({0, size_bytes}) == size_bytes &&
         !contents.expected.first_failure({0, size_bytes});
}

Marks Scheduler::marks_of(const Contents& contents, ByteRange range) {
  const std::lock_guard lock(mutex_);
  return contents.expected.within(range);
}

bool Scheduler::poll() {
  const std::lock_guard lock(mutex_);
  try {
    for (QueueIndex index = 0; index < kQueueCount && !is_lost_; ++index) {
      if (queues_[index].pending.empty()) continue;
      signal(index, queues_[index].pending.back().point);
      settle_through({index, or_lose_device([&] { return backend_.reached(index); })});
    }
  } catch (const Error& error) {
    notice(error);
  }
  return is_lost_ || std::ranges::all_of(queues_, [](const Queue& queue) { return queue.pending.empty(); });
}

void Scheduler::drain() {
  poll();
  try {
    for (QueueIndex index = 0; index < kQueueCount && !is_lost_; ++index) {
      std::unique_lock lock(mutex_);
      const Moment last{index, queues_[index].signalled};
      lock.unlock();
      wait_unless_closed(last, kForever, false);
    }
  } catch (const Error& error) {
    notice(error);
  }
}

void Scheduler::settle_through(Moment moment) {
  std::vector<std::shared_ptr<Contents>> surprised;
  settle_in_order(moment, surprised);
  if (!surprised.empty()) revise_expectations(surprised);
}

// Posts the command's messages, and gives what the device found wrong with it.
FailurePtr Scheduler::take_outcome(const Pending& entry, bool had_its_inputs) {
  const Submission& command = entry.command;
  if (entry.forwarded != 0) {
    Forwarder::Outcome outcome = forwarder_->take_outcome(command.queue, entry.forwarded);
    if (command.messages) command.messages->settle(had_its_inputs, std::move(outcome.messages));
    return outcome.failure ? make_failure(*outcome.failure) : nullptr;
  }
  const auto report = entry.fault_slot ? queues_[command.queue].fault_slots.release(*entry.fault_slot) : nullptr;
  if (command.messages) command.messages->settle(had_its_inputs);
  return had_its_inputs && report ? make_failure(command.work->explain(*report)) : nullptr;
}

// Commands that conflict were ordered on the device, and the others commute. So settling each queue in order, after
// what its commands waited for, gives the marks that the order of issue would.
void Scheduler::settle_in_order(Moment moment, std::vector<std::shared_ptr<Contents>>& surprised) {
  Queue& queue = queues_[moment.queue];
  while (!queue.pending.empty() && queue.pending.front().point <= moment.point) {
    const Pending& entry = queue.pending.front();
    const Submission& command = entry.command;
    for (QueueIndex other = 0; other < kQueueCount; ++other) {
      if (entry.after[other] > queues_[other].settled) settle_in_order({other, entry.after[other]}, surprised);
    }
    FailurePtr failure = command.failure;
    if (!failure) failure = failure_of_inputs(command.work->name(), command.accesses, &Contents::settled);
    if (!failure) failure = entry.expected_failure;
    if (FailurePtr found = take_outcome(entry, !failure); found && !failure) failure = std::move(found);
    apply_outcome(command.accesses, failure, &Contents::settled);
    if (failure && !entry.expected_failure) {
      for (const Access& access : command.accesses) surprised.push_back(access.contents);
    }
    if (failure && command.log) {
      command.log->tell_watches(failure, entry.serial);
      // A read's failure is thrown by the read.
      if (!command.verdict) command.log->add(failure, entry.serial);
    }
    if (command.verdict) command.verdict->failure = failure;
    queue.pending.pop_front();
  }
  if (moment.point > queue.settled) queue.settled = moment.point;
}

void Scheduler::revise_expectations(std::span<const std::shared_ptr<Contents>> surprised) {
  for (const auto& contents : surprised) contents->expected = contents->settled;
  std::vector<Pending*> entries;
  for (Queue& queue : queues_) {
    for (Pending& entry : queue.pending) {
      entries.push_back(&entry);
      for (const Access& access : entry.command.accesses) access.contents->expected = access.contents->settled;
    }
  }
  std::ranges::sort(entries, {}, &Pending::serial);
  for (Pending* entry : entries) {
    const Submission& command = entry->command;
    if (!entry->expected_failure) {
      entry->expected_failure = failure_of_inputs(command.work->name(), command.accesses, &Contents::expected);
    }
    apply_outcome(command.accesses, entry->expected_failure, &Contents::expected);
  }
}

}  // namespace reprise::detail
