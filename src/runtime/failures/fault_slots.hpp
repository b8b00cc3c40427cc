#pragma once

#include <memory>
#include <vector>

#include "runtime/backend.hpp"

namespace reprise::detail {

/// What a kernel left in its `report`: see `ir::ReportWord`.
struct FaultReport {
  [[nodiscard]] u32 launch() const { return static_cast<u32>(words[ir::kReportSite] >> 32U); }
  [[nodiscard]] u32 site() const { return static_cast<u32>(words[ir::kReportSite]) - 1; }

  std::array<u64, ir::kReportWords> words{};
};

/// Where one command's kernels report a fault.
struct FaultSlot {
  u32 index = 0;
  Address claim = 0;
  Address report = 0;
  /// Makes a launch follow the copy that cleared its claim.
  Touch claims;
};

/// A claim is cleared before it is used again, so every command can use the same generation, and a launch's ticket
/// is a constant of its recording.
inline constexpr u32 kClaimed = 1;
constexpr u64 fault_ticket(u32 launch) { return (u64{launch} << 32U) | kClaimed; }

/// The claims and reports of one queue's commands in flight.
class FaultSlots {
 public:
  FaultSlot acquire(Backend& backend, QueueIndex queue);
  /// For a command that has finished or was never queued. Null if it did not fault.
  std::unique_ptr<FaultReport> release(u32 index);

 private:
  struct Page {
    std::unique_ptr<Memory> claims;
    std::unique_ptr<Memory> reports;
  };
  struct FreeSlot {
    u32 index;
    bool is_claimed;
  };

  void add_page(Backend& backend, QueueIndex queue);

  std::vector<Page> pages_;
  std::vector<FreeSlot> free_;
};

}  // namespace reprise::detail
