// Searches, as the GAP benchmark suite times them: the public call on a resident graph, with its result left in place.

#include <reprise/graph/betweenness.hpp>
#include <reprise/graph/bfs.hpp>
#include <reprise/graph/sssp.hpp>
#include <reprise/stream.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/graph_inputs.hpp"
#include "graph/parallel.hpp"

namespace reprise::cli {
namespace {

using graph::Array;
using graph::Graph;
using graph::kNone;

constexpr u32 kSourcesOfBetweenness = 4;
constexpr f64 kRounding = 1e-4;

// An undirected graph, on the host.
struct Rows {
  explicit Rows(const Graph& graph)
      : offsets(graph.array(Array::offsets)), neighbours(graph.array(Array::neighbours)) {}

  template <class Visit>
  void for_each_node(Visit visit) const {
    graph::for_each_block(offsets.size() - 1, 4096, [&](u64 begin, u64 end) {
      for (auto node = static_cast<u32>(begin); node < end; ++node) visit(node);
    });
  }
  template <class Test>
  [[nodiscard]] bool holds_for_all(Test test) const {
    std::atomic<bool> holds = true;
    for_each_node([&](u32 node) {
      if (!test(node)) holds = false;
    });
    return holds;
  }
  [[nodiscard]] std::span<const u32> row(u32 node) const {
    return neighbours.subspan(offsets[node], offsets[node + 1] - offsets[node]);
  }

  std::span<const u32> offsets;
  std::span<const u32> neighbours;
};

// Only the right answer has every other node one step past its nearest neighbour.
bool is_bfs(const Rows& rows, u32 source, const std::vector<u32>& depths, const std::vector<u32>& parents) {
  return rows.holds_for_all([&](u32 node) {
    if (node == source) return depths[node] == 0 && parents[node] == kNone;
    u32 least = kNone;
    u32 parent = kNone;
    for (const u32 other : rows.row(node)) {
      if (depths[other] < least) least = depths[parent = other];
    }
    return parents[node] == parent && depths[node] == (least == kNone ? kNone : least + 1);
  });
}

bool is_sssp(const Graph& graph, u32 source, const std::vector<f32>& distances) {
  const Rows rows(graph);
  const std::span<const f32> weights = graph.array<f32>(Array::weights);
  return rows.holds_for_all([&](u32 node) {
    f32 least = node == source ? 0 : std::numeric_limits<f32>::infinity();
    for (u32 arc = rows.offsets[node]; arc < rows.offsets[node + 1]; ++arc) {
      least = std::min(least, distances[rows.neighbours[arc]] + weights[arc]);
    }
    return distances[node] == least;
  });
}

// Brandes's two sweeps in f64, over levels that are known.
void add_dependencies(const Rows& rows, const std::vector<u32>& depths, std::vector<f64>& scores) {
  u32 deepest = 0;
  for (const u32 depth : depths) deepest = std::max(deepest, depth == kNone ? 0 : depth);
  const auto sweep_level = [&](u32 depth, u32 other_depth, const std::vector<f64>& values, auto use) {
    rows.for_each_node([&](u32 node) {
      if (depths[node] != depth) return;
      f64 sum = 0;
      for (const u32 other : rows.row(node)) sum += depths[other] == other_depth ? values[other] : 0;
      use(node, sum);
    });
  };
  std::vector<f64> counts(depths.size(), 1);
  std::vector<f64> shares(depths.size());
  for (u32 depth = 1; depth <= deepest; ++depth) {
    sweep_level(depth, depth - 1, counts, [&](u32 node, f64 sum) { counts[node] = sum; });
  }
  for (u32 depth = deepest; depth > 0; --depth) {
    sweep_level(depth, depth + 1, shares, [&](u32 node, f64 sum) {
      scores[node] += counts[node] * sum;
      shares[node] = 1 / counts[node] + sum;
    });
  }
}

bool is_betweenness(const Stream& stream, const Graph& graph, const std::vector<u32>& sources,
                    const std::vector<f32>& scores) {
  const Rows rows(graph);
  std::vector<f64> sums(graph.node_count());
  for (const u32 source : sources) add_dependencies(rows, bfs(stream, graph, source).distances, sums);
  return rows.holds_for_all([&](u32 node) {
    const auto others = static_cast<f64>(sources.size() - static_cast<u64>(std::ranges::count(sources, node)));
    const f64 expected = sums[node] / others / (graph.node_count() - 2);
    return std::abs(scores[node] - expected) <= kRounding * expected;
  });
}

Figures time_bfs(const Device& device, const Graph& graph, const std::vector<u32>& sources) {
  const Stream stream = device.stream();
  graph::Bfs last;
  Figures figures = time_calls(device, static_cast<u32>(sources.size()), [&](u32 trial) {
    last = bfs(stream, graph, sources[trial], {}, {.leave_on_device = true});
  });
  require_result(
      is_bfs(Rows(graph), sources.back(), stream.read(last.distances.buffer()), stream.read(last.parents.buffer())),
      "BFS");
  return figures;
}

}  // namespace

Figures run_bfs_at(const Device& device, u32 scale) {
  const Graph& graph = kronecker_input(scale);
  return time_bfs(device, graph, gap_sources(graph, 16));
}

Figures run_bfs_grid(const Device& device) { return time_bfs(device, grid_input(), {0, 0, 0}); }

// GAP's finds no parents.
Figures run_sssp_at(const Device& device, u32 scale) {
  const Stream stream = device.stream();
  const Graph& graph = kronecker_input(scale);
  const std::vector<u32> sources = gap_sources(graph, 8);
  graph::Sssp last;
  Figures figures = time_calls(device, static_cast<u32>(sources.size()), [&](u32 trial) {
    last = sssp(stream, graph, sources[trial], {.with_parents = false}, {.leave_on_device = true});
  });
  require_result(is_sssp(graph, sources.back(), stream.read(last.distances.buffer())), "SSSP");
  return figures;
}

Figures run_betweenness_at(const Device& device, u32 scale) {
  constexpr u32 kTrials = 2;
  const Stream stream = device.stream();
  const Graph& graph = kronecker_input(scale);
  const std::vector<u32> sources = gap_sources(graph, kTrials * kSourcesOfBetweenness);
  graph::Betweenness last;
  Figures figures = time_calls(device, kTrials, [&](u32 trial) {
    const auto first = sources.begin() + trial * kSourcesOfBetweenness;
    last = betweenness(stream, graph, {.sources = {first, first + kSourcesOfBetweenness}}, {.leave_on_device = true});
  });
  require_result(is_betweenness(stream, graph, last.sources, stream.read(last.scores.buffer())), "betweenness");
  return figures;
}

}  // namespace reprise::cli
