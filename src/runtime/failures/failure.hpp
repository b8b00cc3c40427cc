#pragma once

#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::detail {

/// Why some bytes were never computed: a first cause, and the commands that passed it on.
class Failure {
 public:
  explicit Failure(Error cause);

  /// This failure, after `command` read it.
  [[nodiscard]] std::shared_ptr<const Failure> passed_through(std::string command) const;

  [[nodiscard]] const Error& cause() const { return cause_->error; }
  [[nodiscard]] bool shares_cause_with(const Failure& other) const { return cause_ == other.cause_; }
  /// An error with the cause's code and data, which tells the whole story under `headline`.
  [[nodiscard]] Error report(std::string_view headline) const;

  /// A call has thrown this cause, when `serial` was the last command issued.
  void note_thrown(u64 serial) const { cause_->thrown_through = serial; }
  [[nodiscard]] bool was_thrown_since(u64 serial) const { return cause_->thrown_through >= serial; }

 private:
  struct Cause {
    explicit Cause(Error first) : error(std::move(first)) {}
    Error error;
    std::atomic<u64> thrown_through{0};
  };

  std::shared_ptr<Cause> cause_;
  // The first few and the last, since a loop may pass a failure on for ever.
  std::vector<std::string> commands_;
  u64 omitted_ = 0;
};

using FailurePtr = std::shared_ptr<const Failure>;

inline FailurePtr make_failure(Error cause) { return std::make_shared<const Failure>(std::move(cause)); }

/// Catches the first failure among the commands after `serial`, whether or not a call throws it.
struct FailureWatch {
  u64 serial = 0;
  FailurePtr first = {};
};

/// One stream's failures since its last `sync`.
class FailureLog {
 public:
  void add(const FailurePtr& failure, u64 serial);
  /// Forgets the failures of commands up to `serial`, and returns the first of them that no call has thrown.
  FailurePtr take_through(u64 serial);

  /// The watch lasts as long as its owner keeps it.
  void add_watch(const std::shared_ptr<FailureWatch>& watch);
  void tell_watches(const FailurePtr& failure, u64 serial) const;

 private:
  struct Entry {
    FailurePtr failure;
    u64 first_serial;
    u64 last_serial;
  };
  std::vector<Entry> entries_;
  std::vector<std::weak_ptr<FailureWatch>> watches_;
};

}  // namespace reprise::detail
