#pragma once

// From a traced kernel to what a back end compiles. Prints, checks and their reports become ordinary IR here, so no
// back end knows of them.

#include <vector>

#include "ir/message_format.hpp"

namespace reprise::ir {

/// Checked mode.
struct Checks {
  bool enabled = false;
  /// An arithmetic finding is printed, and is no fault.
  bool warns = false;
  bool finds_nan = false;
};

struct LoweringOptions {
  /// The reference back end runs kernels unoptimised, which makes it the oracle for the passes too.
  bool optimise = true;
  /// The driver silently ends long loops early: a kernel must notice, and fault.
  bool detect_cut_loops = false;
  /// In checked mode the back end finds faults of its own, so every kernel takes the parameters to report one.
  bool has_own_checks = false;
  /// The back end expands tile instructions and `await_copies` itself.
  bool keeps_tiles = false;
  /// The runtime sets these, from the device's options.
  Checks checks = {};
};

/// A place where a kernel can fault.
struct FaultSite {
  enum class Kind : u8 { read, write, atomic, axis, misaligned, loop_cut_short, assertion };
  Kind kind = Kind::read;
  u32 memory = 0;
  /// The number of elements accessed, the axis of a view, the alignment that was needed, or an assertion's format.
  u32 detail = 0;
  Location location;
};

/// A kernel that can fault takes three more parameters, after all others:
///   claim   a buffer of one u32 in device memory
///   report  a buffer of `kReportWords` u64 in host memory
///   ticket  a u64: a generation in its low half, and the launch's number within its command in the high half
/// An invocation that faulted exchanges the generation into `claim[0]` as it ends. Only if that held something else
/// does it fill `report`, so a command reports one fault, however many launches and invocations meet one.
enum ReportWord : u8 {
  kReportSite,        ///< The ticket's high half, with the site's index plus one in the low half. Zero means no fault.
  kReportInvocation,  ///< Its id on three axes, in checked mode and for an assertion.
  kReportFirst = kReportInvocation + 3,  ///< The index at fault, or the first of an assertion's values.
  kReportSecond,                         ///< The size that the index was held against.
  kReportWords = kReportFirst + kMaxMessageValues,
};

/// A site for a back end's own findings, whose report has text from `kReportFirst` on, ended by a zero if it is short.
inline constexpr u32 kTextSite = 0x7ffffffe;
inline constexpr u32 kReportTextBytes = kMaxMessageValues * sizeof(u64);

struct PrintSite {
  u32 format = 0;
  /// The words after a record's head: one for each lane, and then for a finding the invocation's three ids.
  u32 values = 0;
  Location location;
};

/// A kernel with print sites takes three more parameters, after the user's:
///   counters  a buffer of `kMessageCounters` u32 in device memory, all zero when its command starts
///   records   a buffer of at most `kMaxRecordWords` u64 in host memory
///   launch    a u64: the launch's number within its command
/// A record's head has `launch` in its high half, and the site's index plus one in its low half. The records end at
/// `kWordsTaken`, at the end of their buffer, or at a head of zero.
struct Prints {
  std::vector<PrintSite> sites;
  /// Whether an invocation can pass a site twice.
  bool may_repeat = false;
};
enum MessageCounter : u8 { kWordsTaken, kDroppedLow, kDroppedHigh, kMessageCounters };
/// Leaves room in a u32 for all that a device's invocations can take at once.
inline constexpr u64 kMaxRecordWords = u64{1} << 27U;

struct Lowered {
  /// Has no `check_axis`, `print` or `assert_`, and nothing of tiles unless they were kept.
  Kernel kernel;
  bool is_checked = false;
  bool can_fault = false;
  std::vector<FaultSite> sites = {};
  Prints prints = {};
};

Lowered lower(const Kernel& kernel, const LoweringOptions& options);

}  // namespace reprise::ir
