#pragma once

// From a traced kernel to what a back end compiles. Checks and their reports become ordinary IR here, so no back end
// knows of faults.

#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::ir {

struct LoweringOptions {
  /// The reference back end runs kernels unoptimised, which makes it the oracle for the passes too.
  bool optimise = true;
  /// The driver silently ends long loops early: a kernel must notice, and fault.
  bool detect_cut_loops = false;
};

/// A place where a kernel can fault.
struct FaultSite {
  enum class Kind : u8 { read, write, atomic, axis, misaligned, loop_cut_short };
  Kind kind = Kind::read;
  u32 memory = 0;
  /// The number of elements accessed, the axis of a view, or the alignment that was needed.
  u32 detail = 0;
  Location location;
};

/// A kernel with fault sites takes three more parameters, after the user's:
///   claim   a buffer of one u32 in device memory
///   report  a buffer of `kReportWords` u64 in host memory
///   ticket  a u64: a generation in its low half, and the launch's number within its command in the high half
/// An invocation that faulted exchanges the generation into `claim[0]` as it ends. Only if that held something else
/// does it fill `report`, so a command reports one fault, however many launches and invocations meet one.
enum ReportWord : u8 {
  kReportSite,    ///< The ticket's high half, with the site's index plus one in the low half. Zero means no fault.
  kReportFirst,   ///< The index at fault.
  kReportSecond,  ///< The size that it was held against.
  kReportWords = 4,
};

struct Lowered {
  /// Has no `check_axis`.
  Kernel kernel;
  std::vector<FaultSite> sites;
};

Lowered lower(const Kernel& kernel, const LoweringOptions& options);

/// As in `kernel "blur" read element 1024 of argument 0 (size 1024) at blur.cpp:41`.
std::string describe_fault(const Lowered& lowered, u32 site, u64 first, u64 second);

}  // namespace reprise::ir
