#include "runtime/recording/dependencies.hpp"

#include <algorithm>
#include <bitset>
#include <functional>
#include <unordered_map>

namespace reprise::detail {
namespace {

// Ancestors are tracked exactly this far back, which keeps the work linear. An edge that stays is only redundant.
constexpr u32 kWindow = 256;

struct Ancestors {
  // Bit `d` is the step `d + 1` before this one.
  std::bitset<kWindow> recent;
  // Every step before this index is one.
  u32 all_before = 0;

  [[nodiscard]] bool has(u32 step, u32 earlier) const {
    return earlier < all_before || (step - earlier <= kWindow && recent[step - earlier - 1]);
  }
};

struct Earlier {
  u32 step;
  ByteRange range;
};

struct Space {
  std::vector<Earlier> writes;
  std::vector<Earlier> reads;
};

void add_overlapping(const std::vector<Earlier>& earlier, ByteRange range, std::vector<u32>& steps) {
  for (const Earlier& use : earlier) {
    if (use.range.overlaps(range)) steps.push_back(use.step);
  }
}

void note(Space& space, u32 step, const Extent& extent) {
  if (!extent.writes) {
    space.reads.push_back({step, extent.range});
    return;
  }
  // Whatever would conflict with these later conflicts with this write, which follows them.
  const auto is_hidden = [&](const Earlier& use) { return extent.range.contains(use.range); };
  std::erase_if(space.writes, is_hidden);
  std::erase_if(space.reads, is_hidden);
  space.writes.push_back({step, extent.range});
}

}  // namespace

std::vector<std::vector<u32>> find_dependencies(std::span<const std::vector<Extent>> steps) {
  std::vector<std::vector<u32>> after(steps.size());
  std::vector<Ancestors> ancestors(steps.size());
  std::unordered_map<u64, Space> spaces;
  for (u32 step = 0; step < steps.size(); ++step) {
    std::vector<u32> conflicts;
    for (const Extent& extent : steps[step]) {
      const Space& space = spaces[extent.space];
      add_overlapping(space.writes, extent.range, conflicts);
      if (extent.writes) add_overlapping(space.reads, extent.range, conflicts);
    }
    for (const Extent& extent : steps[step]) note(spaces[extent.space], step, extent);

    std::ranges::sort(conflicts, std::greater());
    conflicts.erase(std::unique(conflicts.begin(), conflicts.end()), conflicts.end());
    Ancestors& own = ancestors[step];
    for (const u32 earlier : conflicts) {
      if (own.has(step, earlier)) continue;
      after[step].push_back(earlier);
      const u32 distance = step - earlier;
      if (distance <= kWindow) (own.recent |= ancestors[earlier].recent << distance).set(distance - 1);
      own.all_before = std::max(own.all_before, ancestors[earlier].all_before);
    }
    while (own.all_before < step && own.has(step, own.all_before)) ++own.all_before;
    std::ranges::reverse(after[step]);
  }
  return after;
}

}  // namespace reprise::detail
