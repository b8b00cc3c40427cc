#include "cli/bench/kronecker.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "graph/parallel.hpp"

namespace reprise::cli {
namespace {

constexpr u64 kEdgesPerNode = 16;

constexpr u32 threshold(f64 chance) { return static_cast<u32>(chance * 0x1p32); }

// SplitMix64, whose outputs can be had in any order.
u64 random_bits(u64 index) {
  u64 bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return bits ^ bits >> 31U;
}

// Each level picks a quadrant of the matrix, with chances of 0.57, 0.19, 0.19 and 0.05.
graph::Edge draw_edge(u64 index, u32 scale) {
  graph::Edge edge{};
  u64 bits = 0;
  for (u32 level = 0; level < scale; ++level) {
    bits = level % 2 == 0 ? random_bits(index * 16 + level / 2) : bits >> 32U;
    const auto draw = static_cast<u32>(bits);
    const u32 quadrant = u32{draw >= threshold(0.57)} + u32{draw >= threshold(0.76)} + u32{draw >= threshold(0.95)};
    edge = {edge.source * 2 + quadrant / 2, edge.target * 2 + quadrant % 2};
  }
  return edge;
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
