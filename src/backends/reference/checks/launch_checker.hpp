#pragma once

#include <array>
#include <string>

#include "backends/reference/checks/race_finder.hpp"
#include "backends/reference/checks/unwritten_finder.hpp"

namespace reprise::reference {

/// Watches one launch in checked mode, and reports what it finds as the kernel's fault.
class LaunchChecker {
 public:
  /// The kernel's last parameters are those for a fault.
  LaunchChecker(const ir::Kernel& kernel, std::span<const u64> arguments, const std::array<u64, 3>& group_count,
                GroupValues values, const ShadowMemory& shadow);

  void begin_group();
  /// Before `instruction` runs.
  void step(const ir::Instruction& instruction, std::span<const u32> active);
  void access(const LaneAccess& access);
  void end_launch();

 private:
  void report_unwritten();
  void report(const std::string& text);
  [[nodiscard]] std::string name_element(const Deed& deed, u64 offset_bytes) const;
  [[nodiscard]] std::string name_invocation(const Deed& deed) const;
  [[nodiscard]] std::string name_kernel() const;

  const ir::Kernel& kernel_;
  const std::span<const u64> arguments_;
  const std::array<u64, 3> group_count_;
  const u32 width_;
  u64 groups_begun_ = 0;
  bool has_reported_ = false;
  RaceFinder races_;
  UnwrittenFinder unwritten_;
};

}  // namespace reprise::reference
