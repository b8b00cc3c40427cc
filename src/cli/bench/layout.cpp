#include <reprise/graph/layout.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <string>

#include "cli/bench/benchmark.hpp"
#include "graph/parallel.hpp"

namespace reprise::cli {
namespace {

constexpr u32 kEdgesPerNode = 10;
constexpr u32 kCommunities = 200;
constexpr u32 kStepsInARun = 5;
constexpr int kRuns = 5;
constexpr u32 kStepsToSettle = 500;
constexpr u32 kNodesChecked = 64;
constexpr f64 kGravity = 0.05;
constexpr f64 kRepulsion = 2;
constexpr f64 kMostError = 0.05;

// Communities of unequal sizes, each with hubs, so that the layout settles into dense clusters. One edge in twenty
// leaves its community. Labels are shuffled, so neighbours are not near in memory.
graph::Graph communities(u32 node_count) {
  std::mt19937 random(node_count);
  const auto unit = [&] { return static_cast<f64>(random()) / 0x1p32; };
  std::vector<u32> labels(node_count);
  std::iota(labels.begin(), labels.end(), 0U);
  std::ranges::shuffle(labels, random);
  std::vector<graph::Edge> edges;
  edges.reserve(std::size_t{node_count} * kEdgesPerNode);
  const auto start_of = [&](u32 community) {
    return static_cast<u32>(u64{node_count} * community * community / (u64{kCommunities} * kCommunities));
  };
  for (u32 community = 0; community < kCommunities; ++community) {
    const u32 first = start_of(community);
    const u32 size = start_of(community + 1) - first;
    for (u32 edge = 0; edge < size * kEdgesPerNode; ++edge) {
      const f64 share = unit();
      const u32 target = random() % 20 == 0 ? static_cast<u32>(share * node_count)
                                            : first + static_cast<u32>(share * share * share * size);
      edges.push_back({labels[first + edge / kEdgesPerNode], labels[target]});
    }
  }
  return graph::Graph::from_edges(node_count, std::move(edges), graph::Direction::undirected);
}

// For a sample of nodes, against all pairs on the host. Settled forces cancel, so it is a share of the repulsion.
f64 force_error(const graph::Graph& graph, const graph::Layout& layout) {
  const std::vector<graph::Point> at = layout.positions().vector();
  const std::vector<graph::Point> forces = layout.forces().vector();
  const std::span<const u32> offsets = graph.array(graph::Array::offsets);
  const std::span<const u32> neighbours = graph.array(graph::Array::neighbours);
  const auto mass = [&](u64 node) { return 1.0 + offsets[node + 1] - offsets[node]; };
  std::atomic<f64> errors = 0;
  std::atomic<f64> pushes = 0;
  graph::for_each_block(kNodesChecked, 1, [&](u64 node, u64 /*end*/) {
    Vec<f64, 3> push{};
    for (u32 other = 0; other < graph.node_count(); ++other) {
      Vec<f64, 3> away{};
      for (u32 axis = 0; axis < 3; ++axis) away[axis] = f64{at[node][axis]} - at[other][axis];
      const f64 squared = away[0] * away[0] + away[1] * away[1] + away[2] * away[2];
      const f64 strength = squared == 0 ? 0 : kRepulsion * mass(node) * mass(other) / squared;
      for (u32 axis = 0; axis < 3; ++axis) push[axis] += strength * away[axis];
    }
    for (u32 axis = 0; axis < 3; ++axis) {
      f64 force = push[axis] - kGravity * mass(node) * at[node][axis];
      for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) force += at[neighbours[arc]][axis] - at[node][axis];
      errors += std::pow((force - forces[node][axis]) / mass(node), 2);
      pushes += std::pow(push[axis] / mass(node), 2);
    }
  });
  return std::sqrt(errors / pushes);
}

}  // namespace

Figures run_layout(const Device& device, u32 node_count, u32 dimensions) {
  const graph::Graph graph = communities(node_count);
  const auto begin = std::chrono::steady_clock::now();
  const graph::Layout layout(device.stream(), graph,
                             {.dimensions = dimensions, .repulsion = kRepulsion, .gravity = kGravity});
  Figures figures{
      {"start", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin).count(), "ms"}};
  const auto measure = [&](const std::string& state) {
    const double run_us = median_us(kRuns, [&] {
      layout.step(kStepsInARun);
      device.stream().sync();
    });
    const f64 error = force_error(graph, layout);
    require_result(error <= kMostError, "ForceAtlas2");
    figures.push_back({state, run_us / kStepsInARun / 1000, "ms"});
    figures.push_back({state + "-error", 100 * error, "%"});
  };
  measure("fresh");
  layout.step(kStepsToSettle - static_cast<u32>(layout.steps_taken()));
  measure("settled");
  return figures;
}

}  // namespace reprise::cli
