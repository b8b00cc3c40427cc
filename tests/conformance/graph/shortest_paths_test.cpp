#include <reprise/graph/apsp.hpp>
#include <reprise/graph/bellman_ford.hpp>
#include <reprise/graph/bfs.hpp>
#include <reprise/graph/read.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <random>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();

REPRISE_CONFORMANCE_SUITE(ShortestPaths);

struct PlainPaths {
  std::vector<f32> distances;
  std::vector<u32> parents;
};

// Round k finds the paths of k edges, so a node's last parent is the one that the rule for ties names.
PlainPaths plain_paths(const Graph& graph, u32 source, const SsspOptions& options = {}) {
  PlainPaths paths{std::vector<f32>(graph.node_count(), kInfinity), std::vector<u32>(graph.node_count(), kNone)};
  paths.distances[source] = 0;
  for (std::vector<f32> before; before != paths.distances;) {
    before = paths.distances;
    for (u64 index = 0; index < graph.edge_count(); ++index) {
      const auto offer = [&](u32 from, u32 to) {
        const f32 distance = before[from] + (options.weighted ? graph.weight(index) : 1);
        if (distance >= before[to] || std::pair(distance, from) >= std::pair(paths.distances[to], paths.parents[to]))
          return;
        paths.distances[to] = distance;
        paths.parents[to] = from;
      };
      const auto [first, second] = graph.edge(index);
      if (!graph.is_directed() || options.orientation != Orientation::in) offer(first, second);
      if (!graph.is_directed() || options.orientation != Orientation::out) offer(second, first);
    }
  }
  return paths;
}

void expect_plain_bfs(const Stream& stream, const Graph& graph, u32 source, Orientation orientation = Orientation::out,
                      const RunOptions& run = {}) {
  const PlainPaths expected = plain_paths(graph, source, {.orientation = orientation, .weighted = false});
  std::vector<u32> depths;
  depths.reserve(graph.node_count());
  for (const f32 distance : expected.distances)
    depths.push_back(std::isinf(distance) ? kNone : static_cast<u32>(distance));
  const Bfs found = bfs(stream, graph, source, {orientation}, run);
  EXPECT_EQ(found.distances.vector(), depths);
  EXPECT_EQ(found.parents.vector(), expected.parents);
}

template <class Paths>
void expect_paths(const Paths& found, const PlainPaths& expected) {
  EXPECT_EQ(found.distances.vector(), expected.distances);
  EXPECT_EQ(found.parents.vector(), expected.parents);
}

Graph chain(u32 nodes, f32 weight, std::vector<Edge> edges = {}) {
  for (u32 node = 1; node < nodes; ++node) edges.push_back({node - 1, node});
  std::vector<f32> weights(edges.size(), weight);
  return Graph::from_edges(nodes, std::move(edges), Direction::directed, std::move(weights));
}

template <class Weight>
Graph reweighted(const Graph& graph, Weight weight_of) {
  std::vector<Edge> edges(graph.edge_count());
  std::vector<f32> weights(edges.size());
  for (u64 index = 0; index < edges.size(); ++index) {
    edges[index] = graph.edge(index);
    weights[index] = weight_of(edges[index], graph.weight(index));
  }
  return Graph::from_edges(graph.node_count(), std::move(edges),
                           graph.is_directed() ? Direction::directed : Direction::undirected, std::move(weights));
}

// Heights at the nodes make many weights negative, and leave the sum round every cycle as it was.
Graph with_negative_weights(u32 nodes, u32 edge_count) {
  return reweighted(skewed_graph(nodes, edge_count, Direction::directed, true), [](Edge edge, f32 weight) {
    return weight + static_cast<f32>(edge.source * 7 % 11) - static_cast<f32>(edge.target * 7 % 11);
  });
}

TEST_P(ShortestPaths, BfsGivesTheFewestEdgesAndTheLowestParentWhetherItPushesOrPulls) {
  for (const Direction direction : kDirections) {
    const Graph dense = skewed_graph(1500, 16'000, direction);
    for (const u32 source : {0U, 1499U}) expect_plain_bfs(stream(), dense, source);
    expect_plain_bfs(stream(), skewed_graph(4000, 7000, direction), 3999);
  }
}

TEST_P(ShortestPaths, BfsCanGoBackwardsOrEitherWay) {
  const Graph graph = skewed_graph(1500, 16'000, Direction::directed);
  expect_plain_bfs(stream(), graph, 0, Orientation::in);
  expect_plain_bfs(stream(), graph, 700, Orientation::both);
}

TEST_P(ShortestPaths, ASearchOfManyLevelsOrOfNoneEnds) {
  expect_plain_bfs(stream(), chain(600, 1), 3);
  expect_paths(sssp(stream(), chain(300, 0.1F), 3), plain_paths(chain(300, 0.1F), 3));
  expect_plain_bfs(stream(), Graph::from_edges(3, {}), 1);
  expect_plain_bfs(stream(), Graph::from_edges(1, {{0, 0}}), 0);
  EXPECT_EQ(sssp(stream(), Graph::from_edges(2, {}), 1).distances, (std::vector<f32>{kInfinity, 0}));
}

TEST_P(ShortestPaths, BfsIsTheSameInResidentWindowsThatCutRows) {
  const Graph graph = skewed_graph(300, 5000, Direction::undirected);
  expect_plain_bfs(stream(), graph, 299, Orientation::out, {.limits = {.max_buffer_bytes = 4096}});
  EXPECT_GT(stats_of(graph).buffers, 9U);
}

TEST_P(ShortestPaths, BfsStreamsOnlyTheWindowsThatItsFrontierHasArcsIn) {
  const RunOptions tight{.limits = {.budget_bytes = 29'000}};
  const Graph graph = skewed_graph(300, 5000, Direction::undirected);
  expect_plain_bfs(stream(), graph, 299, Orientation::out, tight);
  EXPECT_LT(stats_of(graph).bytes, 2000U);

  const Graph deep = chain(30, 1, std::vector<Edge>(9000, {0, 0}));
  expect_plain_bfs(stream(), deep, 1, Orientation::out, tight);
  EXPECT_LT(stats_of(deep).uploaded_bytes, 5000U);
}

TEST_P(ShortestPaths, BfsOnlyPushesIfTheReverseViewDoesNotFit) {
  const Graph graph = skewed_graph(1500, 16'000, Direction::directed);
  expect_plain_bfs(stream(), graph, 1499, Orientation::out, {.limits = {.budget_bytes = 140'000}});
}

TEST_P(ShortestPaths, SsspGivesTheLeastSumAndBreaksTiesByEdgesAndThenByNumber) {
  for (const Direction direction : kDirections) {
    const Graph graph = skewed_graph(1500, 12'000, direction, true);
    expect_paths(sssp(stream(), graph, 1499), plain_paths(graph, 1499));
  }
  const Graph graph = skewed_graph(60, 200, Direction::directed, true);
  for (const SsspOptions& options : {SsspOptions{.orientation = Orientation::in}, {.weighted = false}}) {
    expect_paths(sssp(stream(), graph, 0, options), plain_paths(graph, 0, options));
  }
  EXPECT_TRUE(sssp(stream(), graph, 0, {.with_parents = false}).parents.empty());
}

TEST_P(ShortestPaths, SsspGivesTheSameBitsEverywhereForWeightsOfAnySize) {
  std::mt19937 random(1);
  const Graph graph = reweighted(skewed_graph(17'000, 24'000, Direction::undirected), [&](Edge, f32) {
    const auto digits = static_cast<f32>(random() % 1000 + 1);
    return std::ldexp(digits / 7, static_cast<int>(random() % 30) - 20);
  });
  EXPECT_EQ(sssp(stream(), graph, 0, {.with_parents = false}).distances.vector(), plain_paths(graph, 0).distances);
}

TEST_P(ShortestPaths, WhatHasNoShortestPathsInF32IsRefused) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"sssp", "from 0 to 1", "not negative"},
                         [&] { sssp(stream(), chain(3, -1), 0); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"bellman-ford", "finite"},
                         [&] { bellman_ford(stream(), chain(3, kInfinity), 0); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"bfs", "`source`", "less than 3"},
                         [&] { bfs(stream(), chain(3, 1), 3); }));
  for (const f32 weight : {2e38F, -2e38F}) {
    EXPECT_EQ(bellman_ford(stream(), chain(3, weight), 1).distances[2], weight);
    EXPECT_TRUE(fails_with(ErrorCode::too_large, {"3.4e38"}, [&] { bellman_ford(stream(), chain(3, weight), 0); }));
  }
}

TEST_P(ShortestPaths, BellmanFordTakesNegativeWeights) {
  const Graph graph = with_negative_weights(600, 5000);
  const BellmanFord found = bellman_ford(stream(), graph, 599);
  EXPECT_TRUE(found.negative_cycle.empty());
  expect_paths(found, plain_paths(graph, 599));
  expect_paths(bellman_ford(stream(), chain(40, -0.5F), 0), plain_paths(chain(40, -0.5F), 0));
}

TEST_P(ShortestPaths, BellmanFordGivesANegativeCycleOnlyIfTheSourceReachesIt) {
  using Nodes = std::vector<u32>;
  const Graph graph =
      Graph::from_edges(6, {{4, 3}, {3, 2}, {2, 1}, {1, 3}, {1, 0}}, Direction::directed, {1, 1, 1, -2.5F, 1});
  const BellmanFord found = bellman_ford(stream(), graph, 4);
  EXPECT_EQ(found.negative_cycle, (Nodes{1, 3, 2}));
  EXPECT_TRUE(found.distances.empty());
  EXPECT_EQ(bellman_ford(stream(), graph, 0).distances.size(), 6U);
  EXPECT_EQ(bellman_ford(stream(), graph, 0, {.orientation = Orientation::in}).negative_cycle, (Nodes{1, 3, 2}));
  EXPECT_EQ(bellman_ford(stream(), Graph::from_edges(2, {{0, 1}}, Direction::undirected, {-1}), 1).negative_cycle,
            (Nodes{0, 1}));
  EXPECT_EQ(bellman_ford(stream(), chain(40, -1, {{39, 39}}), 0).negative_cycle, Nodes{39});
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"negative cycle", "1 -> 3 -> 2 -> 1"}, [&] { apsp(stream(), graph); }));
}

TEST_P(ShortestPaths, RoundingMakesNoCycleNegative) {
  std::vector<Edge> edges;
  std::vector<f32> weights;
  for (u32 pair = 1; pair < 100; pair += 2) {
    const f32 climb = 100.1F * static_cast<f32>(pair);
    edges.insert(edges.end(), {{0, pair}, {pair, pair + 1}, {pair + 1, pair}});
    weights.insert(weights.end(), {0.3F, climb, -climb});
  }
  const BellmanFord found = bellman_ford(stream(), Graph::from_edges(101, edges, Direction::directed, weights), 0);
  ASSERT_TRUE(found.negative_cycle.empty());
  EXPECT_EQ(found.distances[99], 0.3F);
}

TEST_P(ShortestPaths, ApspHasARowForEachSource) {
  for (const Graph& graph : {skewed_graph(90, 700, Direction::undirected),
                             skewed_graph(90, 300, Direction::directed, true), with_negative_weights(90, 300)}) {
    std::vector<f32> expected;
    for (u32 source = 0; source < graph.node_count(); ++source) {
      std::ranges::copy(plain_paths(graph, source).distances, std::back_inserter(expected));
    }
    EXPECT_EQ(apsp(stream(), graph).vector(), expected);
  }
  const Values<f32> rows =
      apsp(stream(), chain(3, 2), {.weighted = false, .sources = {2, 0}}, {.leave_on_device = true});
  EXPECT_EQ(stream().read(rows.buffer()), (std::vector<f32>{kInfinity, kInfinity, 0, 0, 1, 2}));
  EXPECT_TRUE(apsp(stream(), Graph::from_edges(0, {})).empty());
}

TEST_P(ShortestPaths, WhatDoesNotFitIsRefusedWithTheFigures) {
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"sssp", "4096 bytes", "8000 bytes"}, [&] {
    sssp(stream(), chain(2, 1, std::vector<Edge>(1999)), 0, {}, {.limits = {.max_buffer_bytes = 4096}});
  }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"1073741824", "40000 rows of 40000"},
                         [&] { apsp(stream(), Graph::from_edges(40'000, {})); }));
}

TEST_P(ShortestPaths, AWatchedSearchReportsGivesTheSameAndCanBeStopped) {
  const Graph graph = skewed_graph(1500, 12'000, Direction::undirected, true);
  std::vector<std::string> stages;
  const RunOptions watched{.progress = [&](const Progress& now) { stages.emplace_back(now.stage); }};
  expect_plain_bfs(stream(), graph, 1499, Orientation::out, watched);
  expect_paths(sssp(stream(), graph, 1499, {}, watched), plain_paths(graph, 1499));
  EXPECT_EQ(stages.front(), "bfs");
  EXPECT_EQ(stages.back(), "sssp");

  const auto is_stopped = [&](auto search) {
    std::stop_source stop;
    const RunOptions run{.progress = [&](const Progress&) { stop.request_stop(); }, .stop = stop.get_token()};
    return fails_with(ErrorCode::cancelled, {}, [&] { search(run); });
  };
  EXPECT_TRUE(is_stopped([&](const RunOptions& run) { bfs(stream(), chain(100'000, 1), 0, {}, run); }));
  EXPECT_TRUE(is_stopped([&](const RunOptions& run) { bellman_ford(stream(), chain(100'000, -1), 0, {}, run); }));
}

TEST_P(ShortestPaths, ASecondSearchUploadsNothingThatTheFirstDidAndCanStayOnTheDevice) {
  const Graph graph = chain(3, 2);
  EXPECT_EQ(sssp(stream(), graph, 0).distances, (std::vector<f32>{0, 2, 4}));
  const u64 uploaded_bytes = stats_of(graph).uploaded_bytes;
  const Bfs first = bfs(stream(), graph, 0, {}, {.leave_on_device = true});
  const Bfs second = bfs(stream(), graph, 1, {}, {.leave_on_device = true});
  EXPECT_EQ(stream().read(first.distances.buffer()), (std::vector<u32>{0, 1, 2}));
  EXPECT_EQ(stream().read(second.parents.buffer()), (std::vector<u32>{kNone, kNone, 1}));
  EXPECT_EQ(apsp(stream(), graph).size(), 9U);
  EXPECT_EQ(stats_of(graph).uploaded_bytes, uploaded_bytes);
}

class PublishedPaths : public PublishedGraphs {
 protected:
  // Graphalytics writes the greatest `i64`, or `Infinity`, where there is no path.
  template <class T>
  void expect_output(const Graph& graph, const Values<T>& distances, const std::string& name, T unreached) {
    std::ifstream file(graphs_ + "graphalytics/" + name);
    u32 count = 0;
    for (std::string id, text; file >> id >> text; ++count) {
      const f64 expected = std::stod(text);
      const T found = distances[graph.find(id).value()];
      if (expected > 9e18) {
        EXPECT_EQ(found, unreached) << name << ' ' << id;
      } else {
        EXPECT_NEAR(found, expected, 1e-6 * expected) << name << ' ' << id;
      }
    }
    EXPECT_EQ(count, graph.node_count());
  }
  void expect_bfs(const Graph& graph, std::string_view source, const std::string& name) {
    expect_output(graph, bfs(stream(), graph, graph.find(source).value()).distances, name, kNone);
  }
  void expect_sssp(const Graph& graph, std::string_view source, const std::string& name) {
    expect_output(graph, sssp(stream(), graph, graph.find(source).value()).distances, name, kInfinity);
  }
};
INSTANTIATE_TEST_SUITE_P(, PublishedPaths, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedPaths, TheGraphalyticsCasesMatch) {
  const std::string folder = graphs_ + "graphalytics/";
  const Graph directed = read(folder + "example/example-directed.e");
  expect_bfs(directed, "1", "example/example-directed-BFS");
  expect_sssp(directed, "1", "example/example-directed-SSSP");
  const Graph undirected = read(folder + "example/example-undirected.e", {.direction = Direction::undirected});
  expect_bfs(undirected, "2", "example/example-undirected-BFS");
  expect_sssp(undirected, "2", "example/example-undirected-SSSP");
  expect_bfs(read(folder + "validation/bfs/dir-input", {.format = Format::adjacency_list}), "1",
             "validation/bfs/dir-output");
  expect_sssp(read(folder + "validation/sssp/dir-input.e"), "1", "validation/sssp/dir-output");
}

}  // namespace
}  // namespace reprise::graph
