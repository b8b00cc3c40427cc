#pragma once

// A graph's grids are fixed, but a replay's counts are not. Any grid gives the right result, since blocks stride; too
// few blocks leave the card idle, and too many cost time to start. So each plan keeps a few graphs, by size.

#include <reprise/types.hpp>

#include <span>
#include <vector>

namespace reprise::cuda {

/// For one of a plan's distinct sizes.
struct BlockNeed {
  /// The blocks that this replay would best have.
  u32 wanted = 1;
  /// The blocks that fill the card.
  u32 resident = 1;
};

/// Decides which graph serves a replay, and when another is worth its instantiation.
class GridChoice {
 public:
  static constexpr std::size_t kMaxGraphs = 8;
  /// With every place taken, this many replays make do with the general graph before one replaces the least used.
  static constexpr u32 kMissesPerRebuild = 256;

  /// The place, under `kMaxGraphs`, of the graph to use. If its `blocks` have changed, it must be built again.
  std::size_t choose(std::span<const BlockNeed> needs);
  [[nodiscard]] const std::vector<u32>& blocks(std::size_t place) const { return places_[place].blocks; }

 private:
  struct Place {
    std::vector<u32> blocks;
    u64 last_use = 0;
  };

  /// The last of a full list is the general one, which fills the card whatever the counts are.
  std::vector<Place> places_;
  u64 uses_ = 0;
  u32 misses_ = 0;
};

}  // namespace reprise::cuda
