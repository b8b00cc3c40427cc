#include "cli/bench/graph_inputs.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <span>
#include <utility>

#include "cli/bench/kronecker.hpp"
#include "graph/parallel.hpp"

namespace reprise::cli {
namespace {

using graph::Array;
using graph::Edge;
using graph::Graph;

f32 weight_of(Edge edge) {
  u64 bits = (u64{edge.source} << 32U | edge.target) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 32U) * 0xBF58476D1CE4E5B9;
  return static_cast<f32>((bits >> 32U) % 255 + 1);
}

Graph simple_and_weighted(const Graph& given) {
  const std::span<const u32> offsets = given.array(Array::offsets, {.is_simple = true});
  const std::span<const u32> neighbours = given.array(Array::neighbours, {.is_simple = true});
  std::vector<Edge> edges;
  edges.reserve(neighbours.size() / 2);
  for (u32 node = 0; node < given.node_count(); ++node) {
    for (u32 arc = offsets[node]; arc < offsets[node + 1] && neighbours[arc] < node; ++arc) {
      edges.push_back({node, neighbours[arc]});
    }
  }
  std::vector<f32> weights(edges.size());
  graph::for_each_block(edges.size(), u64{1} << 16U, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) weights[index] = weight_of(edges[index]);
  });
  return Graph::from_edges(given.node_count(), std::move(edges), graph::Direction::undirected, std::move(weights));
}

Graph grid(u32 rows, u32 columns) {
  std::vector<Edge> edges;
  for (u32 node = 0; node < rows * columns; ++node) {
    if (node % columns > 0) edges.push_back({node - 1, node});
    if (node >= columns) edges.push_back({node - columns, node});
  }
  return Graph::from_edges(rows * columns, std::move(edges), graph::Direction::undirected);
}

}  // namespace

const Graph& kronecker_input(u32 scale) {
  static std::map<u32, Graph> made;
  if (!made.contains(scale)) made.emplace(scale, simple_and_weighted(kronecker(scale)));
  return made.at(scale);
}

const Graph& grid_input() {
  static const Graph kGrid = grid(16'384, 64);
  return kGrid;
}

std::vector<u32> gap_sources(const Graph& graph, u32 count) {
  constexpr u64 kSeedOfGap = 27'491'095;
  const std::span<const u32> offsets = graph.array(Array::offsets);
  std::mt19937_64 random(kSeedOfGap);
  std::vector<u32> sources;
  while (sources.size() < count) {
    const u32 node = static_cast<u32>(random()) % graph.node_count();
    if (offsets[node + 1] > offsets[node]) sources.push_back(node);
  }
  return sources;
}

double elapsed_us(detail::FunctionRef<void()> body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

Figures time_calls(const Device& device, u32 trials, detail::FunctionRef<void(u32)> body) {
  // Under Vulkan, a card that idled while the host prepared a graph can be slow for some tenths of a second.
  constexpr double kWarmUpUs = 500'000;
  const auto time = [&](u32 trial) {
    return elapsed_us([&] {
      body(trial);
      device.stream().sync();
    });
  };
  const double first_us = time(0);
  const double second_us = device.info().is_gpu() ? time(0) : 0;
  for (double warm_us = second_us; device.info().is_gpu() && warm_us < kWarmUpUs;) warm_us += time(0);
  double mean_us = 0;
  for (u32 trial = 0; trial < trials; ++trial) mean_us += time(trial) / trials;
  Figures figures{{"time", mean_us, "us"}, {"preparation", std::max(first_us - mean_us, 0.0) / 1000, "ms"}};
  if (device.info().is_gpu()) figures.push_back({"after_idling", second_us, "us"});
  return figures;
}

}  // namespace reprise::cli
