#include "cli/bench/kronecker.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "graph/parallel.hpp"

namespace reprise::cli {
namespace {

constexpr u64 kEdgesPerNode = 16;

// SplitMix64, whose outputs can be had in any order.
u64 random_bits(u64 index) {
  u64 bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return bits ^ bits >> 31U;
}

// Each level picks a quadrant of the matrix, with chances of 57, 19, 19 and 5 in a hundred. So a table of 10,000
// equally likely entries settles two levels: two bits of the source, and two of the target.
constexpr auto kTwoLevels = [] {
  const auto quadrant = [](u32 percent) { return u32{percent >= 57} + u32{percent >= 76} + u32{percent >= 95}; };
  std::array<u8, 10'000> table{};
  for (u32 index = 0; index < table.size(); ++index) {
    const u32 first = quadrant(index / 100);
    const u32 second = quadrant(index % 100);
    table[index] = static_cast<u8>((first / 2 * 2 + second / 2) * 4 + first % 2 * 2 + second % 2);
  }
  return table;
}();

graph::Edge draw_edge(u64 index, u32 scale) {
  graph::Edge edge{};
  for (u32 level = 0; level < scale; level += 4) {
    const u64 bits = random_bits(index * 8 + level / 4);
    for (const u64 half : {bits >> 32U, bits & 0xFFFFFFFFU}) {
      const u32 picked = kTwoLevels[half * kTwoLevels.size() >> 32U];
      edge = {edge.source * 4 + picked / 4, edge.target * 4 + picked % 4};
    }
  }
  const u32 mask = (1U << scale) - 1;
  return {edge.source & mask, edge.target & mask};
}

}  // namespace

graph::Graph kronecker(u32 scale) {
  std::vector<u32> labels(std::size_t{1} << scale);
  std::iota(labels.begin(), labels.end(), 0U);
  std::ranges::shuffle(labels, std::mt19937(scale));
  std::vector<graph::Edge> edges(kEdgesPerNode << scale);
  graph::for_each_block(edges.size(), u64{1} << 14U, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) edges[index] = draw_edge(index, scale);
    // In a loop of their own, the cache misses overlap.
    for (u64 index = begin; index < end; ++index)
      edges[index] = {labels[edges[index].source], labels[edges[index].target]};
  });
  return graph::Graph::from_edges(static_cast<u32>(labels.size()), std::move(edges), graph::Direction::undirected);
}

}  // namespace reprise::cli
