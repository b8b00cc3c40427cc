#include "backends/cuda/grid_choice.hpp"

#include <algorithm>
#include <bit>

namespace reprise::cuda {
namespace {

constexpr u32 kMostSpareFactor = 4;

bool suits(u32 blocks, const BlockNeed& need) {
  // Once the card is full, striding twice costs nothing. Before that, it doubles the launch's time.
  const bool has_enough = blocks >= need.wanted || (blocks >= need.resident && blocks * 2 >= need.wanted);
  return has_enough && blocks <= need.wanted * kMostSpareFactor;
}

}  // namespace

std::size_t GridChoice::choose(std::span<const BlockNeed> needs) {
  constexpr std::size_t kGeneral = kMaxGraphs - 1;
  const auto each = [&](auto blocks_of) {
    std::vector<u32> blocks(needs.size());
    std::ranges::transform(needs, blocks.begin(), blocks_of);
    return blocks;
  };
  auto place =
      std::ranges::find_if(places_, [&](const Place& it) { return std::ranges::equal(it.blocks, needs, suits); });
  if (place == places_.end()) {
    if (places_.size() < kGeneral) {
      place = places_.emplace(places_.end());
    } else if (++misses_ % kMissesPerRebuild == 0) {
      place = std::ranges::min_element(places_.begin(), places_.begin() + kGeneral, {}, &Place::last_use);
    } else {
      if (places_.size() == kGeneral) places_.push_back({each([](const BlockNeed& need) { return need.resident; })});
      return kGeneral;
    }
    // Most plans only ever see one size, so the first graph is exact. Later ones leave room to grow.
    const bool is_first = uses_ == 0;
    place->blocks = each([&](const BlockNeed& need) { return is_first ? need.wanted : std::bit_ceil(need.wanted); });
  }
  place->last_use = ++uses_;
  return static_cast<std::size_t>(place - places_.begin());
}

}  // namespace reprise::cuda
