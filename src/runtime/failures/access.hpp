#pragma once

// The rules by which failures travel: what a command's inputs do to it, and what it does to its outputs.

#include <atomic>
#include <memory>
#include <span>

#include "runtime/failures/marks.hpp"
#include "runtime/moment.hpp"

namespace reprise::detail {

/// What is known of one allocation. Commands in flight share it, so it can outlive the memory. The scheduler's lock
/// guards it.
struct Contents {
  /// After every command issued so far, if those in flight succeed.
  Marks expected;
  /// After the commands that have finished.
  Marks settled;
  Points last_write{};
  /// Atomic because the memory's owner reads it, without the lock, as it goes.
  std::array<std::atomic<Point>, kQueueCount> last_use{};
};

/// `&Contents::expected` or `&Contents::settled`.
using MarksView = Marks Contents::*;

enum class AccessMode : u8 {
  host_read,  ///< Fails if any byte is unwritten.
  read_only,  ///< Fails if every byte is unwritten.
  read,       ///< By a command that also writes there, or for a check that leaves unwritten bytes to a later replay.
  write,
  /// Somewhere in here: a replay that could not work out its slices marks the bytes that had no mark.
  uncertain_write,
  /// Marks nothing. On success it clears its covered bytes, and the marks of an `uncertain_write`, under which nothing
  /// had changed.
  retraction,
};

constexpr bool is_write(AccessMode mode) { return mode >= AccessMode::write; }

struct Access {
  std::shared_ptr<Contents> contents;
  ByteRange range;
  AccessMode mode = AccessMode::read;
  /// For a write: how many bytes from the range's start are sure to be stored.
  u64 covered_bytes = 0;
  Signature writer = 0;
};

/// Why `command` cannot run, or null. `accesses` are in the order that it makes them, so a read of what it has just
/// computed is no input.
FailurePtr failure_of_inputs(const std::string& command, std::span<const Access> accesses, MarksView view);

/// Marks the outputs if `failure` is set, and otherwise clears what they are known to have computed.
void apply_outcome(std::span<const Access> accesses, const FailurePtr& failure, MarksView view);

}  // namespace reprise::detail
