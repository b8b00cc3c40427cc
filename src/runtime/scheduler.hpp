#pragma once

#include <reprise/detail/function_ref.hpp>

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/failures/access.hpp"
#include "runtime/messages/message_buffer.hpp"
#include "runtime/work.hpp"

namespace reprise::detail {

class ThreadBorrower;

/// A command's outcome, to be looked at once its moment was waited for.
struct Verdict {
  FailurePtr failure;
  /// What a `MemoryChecker` found for a read.
  std::optional<u64> skipped_element;
};

struct Submission {
  QueueIndex queue = 0;
  std::shared_ptr<const Work> work;
  std::vector<Access> accesses;
  /// Set if the command has failed already, and only has its outputs to mark.
  FailurePtr failure = {};
  /// Whether the caller throws `failure`, so that `sync` need not.
  bool is_thrown = false;
  std::shared_ptr<FailureLog> log = {};
  std::shared_ptr<Verdict> verdict = {};
  /// Host memory that the device uses until the command has finished.
  std::shared_ptr<const void> held = {};
  /// Set if the command may print.
  std::unique_ptr<MessageBuffer> messages = {};
};

/// Puts one device's commands on its queues, orders those whose bytes conflict, and settles their failures as if each
/// had been known when it was issued.
class Scheduler {
 public:
  static constexpr auto kForever = std::chrono::nanoseconds::max();
  /// With this many commands unfinished on a queue, the next waits for half of them.
  static constexpr std::size_t kMaxInFlight = 16384;

  explicit Scheduler(Backend& backend);

  /// Throws `device_lost`, `disposed`, or `invalid_state` in a forked child. So do the calls below.
  void require_usable(std::string_view call) const;

  /// Calls `enqueue` to hand the command to the back end, unless it is known to fail. What that throws is its failure.
  Moment issue(Submission&& submission, FunctionRef<void(Backend&, const FaultSlot&)> enqueue);
  /// For a command with nothing to run.
  Moment issue(Submission&& submission);

  /// For a device whose commands come from another process's scheduler, before the first of them. From now on nothing
  /// is marked, and only `follow` orders one queue after another. Memory still outlives the commands that use it.
  void leave_order_and_marks_to_caller() { is_led_ = true; }
  /// Later commands of `queue` follow `moment`.
  void follow(QueueIndex queue, Moment moment);

  void flush(QueueIndex queue);
  /// False if `timeout` passed first.
  bool wait(std::string_view call, Moment moment, std::chrono::nanoseconds timeout = kForever);
  /// Waits for `moment`, and then takes from `log` the first failure that no call has thrown.
  FailurePtr sync(Moment moment, FailureLog& log);
  /// Watches the commands with `log` that are issued from now on. Only `first_failure` may look at the watch.
  std::shared_ptr<FailureWatch> watch(FailureLog& log);
  FailurePtr first_failure(const FailureWatch& watch);
  /// Why a command with `accesses` could not run now, once the commands that write its inputs have finished.
  FailurePtr probe(const std::string& command, std::span<const Access> accesses);
  /// Whether a command in flight can fault. If none can, the marks that are expected are final.
  bool may_yet_fault();
  /// Whether no command has written or marked any of an allocation's bytes.
  bool is_untouched(const Contents& contents, u64 size_bytes);
  /// Which bytes of `range` are unwritten or marked, if the commands in flight succeed.
  Marks marks_of(const Contents& contents, ByteRange range);
  /// Tells `sync` that a call is throwing `failure`.
  void note_thrown(const Failure& failure);

  // These work on a device that is closed or lost, too.

  /// Starts what is queued, and settles what has finished. True if that was everything.
  bool poll();
  /// Waits for every command issued so far.
  void drain();
  [[nodiscard]] Point settled_point(QueueIndex queue) const { return queues_[queue].settled; }

  void close() { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  /// Makes the loss final if `error` is `device_lost`.
  void notice(const Error& error);

 private:
  struct Pending {
    Submission command;
    u64 serial = 0;
    Point point = 0;
    /// What it waited for on other queues, beyond what its own queue had waited for before.
    Points after{};
    /// The outcome that `Contents::expected` assumes.
    FailurePtr expected_failure = {};
    std::optional<u32> fault_slot = {};
    /// `Forwarder::commands_given`, once its own were among them. Zero if there is no outcome to take.
    u64 forwarded = 0;
  };
  struct Queue {
    std::deque<Pending> pending;
    Point signalled = 0;
    std::atomic<Point> settled{0};
    Points followed{};
    u32 unsignalled_commands = 0;
    FaultSlots fault_slots;
  };

  template <class Call>
  auto or_lose_device(const Call& call);
  void lose(const Error& error);
  bool order_after(QueueIndex queue, Moment moment);
  void order_after_conflicts(Pending& entry);
  FailurePtr take_outcome(const Pending& entry, bool had_its_inputs);
  void run(Pending& entry, FunctionRef<void(Backend&, const FaultSlot&)> enqueue);
  bool signal(QueueIndex queue, Point point, bool lends_thread = false);
  bool wait_unless_closed(Moment moment, std::chrono::nanoseconds timeout, bool heeds_close);
  void settle_through(Moment moment);
  void settle_in_order(Moment moment, std::vector<std::shared_ptr<Contents>>& surprised);
  void revise_expectations(std::span<const std::shared_ptr<Contents>> surprised);

  Backend& backend_;
  Forwarder* const forwarder_;
  ThreadBorrower* const borrower_;
  bool is_led_ = false;
  std::atomic<bool> is_closed_{false};
  std::atomic<bool> is_lost_{false};
  std::once_flag loss_once_;
  std::string loss_reason_;

  // Guards the queues, every `Contents` and `FailureLog` of the device, and the back end's queue calls.
  std::mutex mutex_;
  std::array<Queue, kQueueCount> queues_;
  u64 last_serial_ = 0;
};

}  // namespace reprise::detail
