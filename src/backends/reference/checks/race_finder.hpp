#pragma once

#include <array>
#include <optional>

#include "backends/reference/checks/access.hpp"
#include "backends/reference/checks/happens_before.hpp"

namespace reprise::reference {

struct Race {
  Deed earlier;
  Deed later;
  /// In the array of the later one.
  u64 offset_bytes = 0;
};

/// Finds the first data race of a launch: two invocations' accesses to one byte that nothing orders, of which one
/// writes and one is not atomic. Stores of equal values are none, since either order leaves the same bytes.
class RaceFinder {
 public:
  RaceFinder(const ir::Kernel& kernel, std::span<const u64> arguments, GroupValues values);

  void begin_group(u64 group) { order_.begin_group(group); }
  void step(const ir::Instruction& instruction, std::span<const u32> active);
  void access(const LaneAccess& access);

  [[nodiscard]] const std::optional<Race>& race() const { return race_; }

 private:
  struct Record {
    Deed deed;
    HappensBefore::Time time = 0;
  };
  /// A cell keeps two accesses of each kind: the oldest that nothing has superseded, and the latest beside it.
  enum Plane : u8 { kStores = 0, kLoads = 2, kAtomics = 4, kPlaneCount = 6 };
  static constexpr u64 kCellsInPage = 256;
  /// A plane is empty until it is needed.
  using Page = std::array<std::vector<Record>, kPlaneCount>;

  void access_cell(const LaneAccess& access, u32 first_byte);
  [[nodiscard]] bool is_ordered(const Record& record, const LaneAccess& access) const;

  const ir::Kernel& kernel_;
  const GroupValues values_;
  HappensBefore order_;
  /// For each memory, whether invocations share it and the launch may write any of its bytes.
  std::vector<bool> is_watched_;
  /// The narrowest access to those.
  u32 cell_bytes_ = sizeof(u64);
  std::unordered_map<u64, Page> pages_;
  std::optional<Race> race_;
};

}  // namespace reprise::reference
