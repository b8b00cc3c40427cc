#include <reprise/graph/closeness.hpp>
#include <reprise/graph/edge_betweenness.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(PathCentralities);

// Brandes's algorithm in f64, and what closeness needs of it.
class PlainSums {
 public:
  PlainSums(const Graph& graph, bool is_weighted, std::vector<u32> sources = {})
      : of_nodes(graph.node_count()), reached_from(of_nodes), distances_to(of_nodes), rows_(graph.node_count()) {
    for (u64 index = 0; index < graph.edge_count(); ++index) {
      const auto add = [&, weight = is_weighted ? graph.weight(index) : 1](u32 from, u32 to) {
        f32& least = rows_[from].try_emplace(to, weight).first->second;
        least = std::min(least, weight);
      };
      add(graph.edge(index).source, graph.edge(index).target);
      if (!graph.is_directed()) add(graph.edge(index).target, graph.edge(index).source);
    }
    for (u32 node = 0; node < graph.node_count(); ++node) {
      if (sources.empty() || std::ranges::count(sources, node) > 0) add_source(node);
    }
  }

  std::vector<f64> of_nodes;
  std::map<std::pair<u32, u32>, f64> of_arcs;
  std::vector<f64> reached_from;
  std::vector<f64> distances_to;

 private:
  void add_source(u32 source) {
    std::vector<f64> distances(rows_.size(), std::numeric_limits<f64>::infinity());
    std::vector<f64> counts(rows_.size());
    std::vector<u32> order;
    distances[source] = 0;
    counts[source] = 1;
    for (std::set<std::pair<f64, u32>> waiting{{0, source}}; !waiting.empty();) {
      const u32 node = order.emplace_back(waiting.extract(waiting.begin()).value().second);
      for (const auto& [next, weight] : rows_[node]) {
        if (distances[node] + weight < distances[next]) {
          waiting.erase({distances[next], next});
          waiting.emplace(distances[next] = distances[node] + weight, next);
          counts[next] = 0;
        }
        if (distances[node] + weight == distances[next]) counts[next] += counts[node];
      }
    }
    std::vector<f64> dependencies(rows_.size());
    std::ranges::reverse(order);
    for (const u32 node : order) {
      for (const auto& [next, weight] : rows_[node]) {
        if (distances[node] + weight != distances[next]) continue;
        const f64 share = counts[node] / counts[next] * (1 + dependencies[next]);
        dependencies[node] += share;
        of_arcs[{node, next}] += share;
      }
      if (node == source) continue;
      of_nodes[node] += dependencies[node];
      reached_from[node] += 1;
      distances_to[node] += distances[node];
    }
  }

  std::vector<std::map<u32, f32>> rows_;
};

void expect_near(const std::vector<f32>& found, const std::vector<f64>& expected, f64 factor = 1) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    ASSERT_NEAR(found[index], expected[index] * factor, 1e-5 * expected[index] * factor) << "at " << index;
  }
}

Graph with_lengths(u32 nodes, u32 edge_count, Direction direction) {
  const Graph graph = skewed_graph(nodes, edge_count, direction, true);
  std::vector<Edge> edges;
  std::vector<f32> lengths;
  for (u64 index = 0; index < edge_count; ++index) {
    edges.push_back(graph.edge(index));
    lengths.push_back(std::floor(graph.weight(index)) + 1);
  }
  return Graph::from_edges(graph.node_count(), std::move(edges), direction, std::move(lengths));
}

TEST_P(PathCentralities, ClosenessAndBetweennessAreTheirDefinitions) {
  for (const Direction direction : kDirections) {
    const bool is_weighted = direction == Direction::undirected;
    const Graph graph = with_lengths(90, is_weighted ? 200 : 700, direction);
    const PlainSums plain(graph, is_weighted);
    const f64 others = graph.node_count() - 1;
    expect_near(betweenness(stream(), graph, {.weighted = is_weighted}).scores, plain.of_nodes,
                1 / (others * (others - 1)));
    std::vector<f64> expected;
    for (u32 node = 0; node <= others; ++node) {
      const f64 reached = plain.reached_from[node];
      expected.push_back(reached == 0 ? 0 : reached / plain.distances_to[node] * reached / others);
    }
    expect_near(closeness(stream(), graph, {.weighted = is_weighted}), expected);
  }
}

TEST_P(PathCentralities, ASampleIsScaledToAllSourcesAndHasTheSameBitsEachTime) {
  for (const Direction direction : kDirections) {
    const bool is_weighted = direction == Direction::directed;
    const Graph graph = with_lengths(1500, 9000, direction);
    const BetweennessOptions options{.samples = 3, .seed = 7, .weighted = is_weighted, .normalized = false};
    const Betweenness found = betweenness(stream(), graph, options);
    ASSERT_EQ(std::set(found.sources.begin(), found.sources.end()).size(), 3U);
    std::vector<f64> expected = PlainSums(graph, is_weighted, found.sources).of_nodes;
    for (const u32 source : found.sources) expected[source] *= 1.5;
    expect_near(found.scores, expected, (graph.node_count() - 1) / (is_weighted ? 3.0 : 6.0));
    EXPECT_TRUE(betweenness(stream(), graph, options).scores == found.scores);
  }
  const Graph graph = star(99, Direction::directed);
  EXPECT_NE(betweenness(stream(), graph, {.samples = 3, .seed = 1}).sources,
            betweenness(stream(), graph, {.samples = 3}).sources);
  EXPECT_EQ(betweenness(stream(), graph, {.samples = 1000}).sources.size(), 100U);
}

TEST_P(PathCentralities, TheLightestOfParallelEdgesShareTheirScore) {
  for (const Direction direction : kDirections) {
    const bool is_weighted = direction == Direction::undirected;
    const Graph graph = with_lengths(20, 90, direction);
    PlainSums plain(graph, is_weighted);
    const auto ends_of = [&](u64 index) {
      const auto [source, target] = graph.edge(index);
      return graph.is_directed() || source < target ? std::pair(source, target) : std::pair(target, source);
    };
    std::map<std::pair<u32, u32>, std::multiset<f32>> lengths;
    for (u64 index = 0; index < graph.edge_count(); ++index)
      lengths[ends_of(index)].insert(is_weighted ? graph.weight(index) : 1);
    std::vector<f64> expected;
    for (u64 index = 0; index < graph.edge_count(); ++index) {
      const std::multiset<f32>& all = lengths[ends_of(index)];
      const bool is_lightest = !is_weighted || graph.weight(index) == *all.begin();
      expected.push_back(is_lightest ? plain.of_arcs[ends_of(index)] / static_cast<f64>(all.count(*all.begin())) : 0);
    }
    expect_near(edge_betweenness(stream(), graph, {.weighted = is_weighted, .normalized = false}).scores, expected);
  }
}

TEST_P(PathCentralities, MorePathsThanAnF64CanCountAreCounted) {
  // Node 0, and then layers that are each joined to all of the next: 8^349 paths reach the last.
  constexpr u32 kWidth = 8;
  constexpr u32 kLayers = 350;
  std::vector<Edge> edges;
  std::vector<f64> expected{0};
  for (u32 node = 1; node <= kWidth * kLayers; ++node) {
    const u32 layer = (node - 1) / kWidth;
    for (u32 place = 0; place < kWidth; ++place)
      edges.push_back({layer == 0 ? 0 : 1 + (layer - 1) * kWidth + place, node});
    expected.push_back(kLayers - 1 - layer);
  }
  const Graph graph = Graph::from_edges(kWidth * kLayers + 1, std::move(edges));
  expect_near(betweenness(stream(), graph, {.sources = {0}, .normalized = false}).scores, expected, kWidth * kLayers);
}

TEST_P(PathCentralities, TheOptionsAndTheSmallestGraphsFollowNetworkX) {
  const Graph path = Graph::from_edges(4, {{0, 1}, {1, 2}});
  expect_near(betweenness(stream(), path, {.endpoints = true}).scores, {2, 3, 2, 0}, 1.0 / 12);
  expect_near(edge_betweenness(stream(), path).scores, {2, 2}, 1.0 / 12);
  expect_near(closeness(stream(), path, {.orientation = Orientation::out, .wf_improved = false}), {2.0 / 3, 1, 0, 0});
  for (const u32 nodes : {0U, 1U, 2U}) {
    const Graph graph = Graph::from_edges(nodes, {});
    EXPECT_EQ(betweenness(stream(), graph).scores, std::vector<f32>(nodes));
    EXPECT_EQ(closeness(stream(), graph), std::vector<f32>(nodes));
    EXPECT_TRUE(edge_betweenness(stream(), graph).scores.empty());
  }
}

TEST_P(PathCentralities, AnEdgeTooShortToChangeADistanceStillCounts) {
  const Graph graph = Graph::from_edges(4, {{0, 1}, {1, 2}, {2, 3}}, Direction::undirected, {1e9F, 1e-9F, 1e9F});
  expect_near(betweenness(stream(), graph, {.weighted = true, .normalized = false}).scores, {0, 2, 2, 0});
}

TEST_P(PathCentralities, BadSourcesAndEdgesOfNoLengthAreRefused) {
  const Graph graph = Graph::from_edges(3, {{0, 0}, {1, 2}}, Direction::directed, {0, 0});
  const auto is_refused = [&](const BetweennessOptions& options, std::string_view fragment) {
    return fails_with(ErrorCode::invalid_argument, {"betweenness", fragment},
                      [&] { betweenness(stream(), graph, options); });
  };
  EXPECT_TRUE(is_refused({.weighted = true}, "from 1 to 2"));
  EXPECT_TRUE(is_refused({.samples = 0}, "at least 1"));
  EXPECT_TRUE(is_refused({.samples = 1, .sources = {0}}, "not both"));
  EXPECT_TRUE(is_refused({.sources = {1, 1}}, "node 1 twice"));
  EXPECT_TRUE(is_refused({.sources = {3}}, "less than 3"));
}

TEST_P(PathCentralities, ProgressCountsSourcesAndASecondAlgorithmUploadsNothing) {
  const Graph graph = star(30, Direction::directed);
  std::pair<u64, u64> last;
  const RunOptions run{.progress = [&](const Progress& now) { last = {now.done, now.total}; }, .leave_on_device = true};
  EXPECT_EQ(stream().read(betweenness(stream(), graph, {}, run).scores.buffer()), std::vector<f32>(31));
  EXPECT_EQ(last, (std::pair<u64, u64>(31, 31)));
  const u64 uploaded_bytes = stats_of(graph).uploaded_bytes;
  EXPECT_EQ(stream().read_value(closeness(stream(), graph, {}, run).buffer()), 1);
  EXPECT_EQ(stats_of(graph).uploaded_bytes, uploaded_bytes);
}

}  // namespace
}  // namespace reprise::graph
