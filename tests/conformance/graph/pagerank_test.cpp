#include <reprise/graph.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(PageRankOf);

// The definition, in f64.
std::vector<f64> plain_pagerank(const Graph& graph, u32 iterations, f64 damping = 0.85) {
  std::vector<std::vector<u32>> targets(graph.node_count());
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    targets[source].push_back(target);
    if (!graph.is_directed()) targets[target].push_back(source);
  }
  for (std::vector<u32>& list : targets) {
    std::sort(list.data(), list.data() + list.size());
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  const f64 count = graph.node_count();
  std::vector<f64> ranks(targets.size(), 1 / count);
  for (u32 iteration = 0; iteration < iterations; ++iteration) {
    std::vector<f64> next(targets.size());
    f64 spread = 1 - damping;
    for (u32 node = 0; node < targets.size(); ++node) {
      if (targets[node].empty()) spread += damping * ranks[node];
      for (const u32 target : targets[node])
        next[target] += damping * ranks[node] / static_cast<f64>(targets[node].size());
    }
    for (f64& rank : next) rank += spread / count;
    ranks = std::move(next);
  }
  return ranks;
}

void expect_near(const std::vector<f32>& ranks, const std::vector<f64>& expected, f64 relative = 1e-5) {
  ASSERT_EQ(ranks.size(), expected.size());
  for (std::size_t node = 0; node < ranks.size(); ++node) {
    ASSERT_NEAR(ranks[node], expected[node], relative * expected[node]) << "node " << node;
  }
}

void expect_the_definition(const Stream& stream, const Graph& graph, const PageRankOptions& options = {}) {
  const PageRank result = pagerank(stream, graph, options);
  expect_near(result.ranks, plain_pagerank(graph, result.iterations, options.damping));
}

Graph star(u32 leaves, Direction direction) {
  std::vector<Edge> edges;
  for (u32 leaf = 1; leaf <= leaves; ++leaf) edges.push_back({leaf, 0});
  return Graph::from_edges(leaves + 1, std::move(edges), direction);
}

// Degrees from zero to thousands, with self-loops and parallel edges.
Graph skewed_graph(u32 nodes, u32 edge_count, Direction direction) {
  std::mt19937 random(edge_count);
  const auto node = [&](f64 skew) {
    return static_cast<u32>(std::pow(static_cast<f64>(random()) / 0x1p32, skew) * nodes);
  };
  std::vector<Edge> edges(edge_count);
  for (Edge& edge : edges) edge = {nodes - 1 - node(1.5), node(6)};
  return Graph::from_edges(nodes + 50, std::move(edges), direction);
}

TEST_P(PageRankOf, RandomGraphsIsTheDefinition) {
  for (const Direction direction : {Direction::directed, Direction::undirected}) {
    expect_the_definition(stream(), skewed_graph(30, 60, direction));
    expect_the_definition(stream(), skewed_graph(9000, 70'000, direction), {.damping = 0.7, .iterations = 3});
  }
}

TEST_P(PageRankOf, AGraphHasTheSameBitsEachTime) {
  const Graph graph = skewed_graph(2000, 20'000, Direction::directed);
  const PageRank first = pagerank(stream(), graph);
  EXPECT_TRUE(pagerank(stream(), graph).ranks == first.ranks);
  EXPECT_TRUE(pagerank(stream(), graph, {.iterations = first.iterations}).ranks == first.ranks);
}

TEST_P(PageRankOf, AStarReachesAnyToleranceAndItsClosedForm) {
  constexpr u32 kLeaves = 200;
  for (const PageRankOptions& options : {PageRankOptions{}, {.tolerance = 1e-12}, {.damping = 0.95}}) {
    const f64 hub = (options.damping + (1 - options.damping) / (kLeaves + 1)) / (1 + options.damping);
    std::vector<f64> expected(kLeaves + 1, (1 - hub) / kLeaves);
    expected[0] = hub;
    expect_near(pagerank(stream(), star(kLeaves, Direction::undirected), options).ranks, expected, 2e-5);
  }
}

TEST_P(PageRankOf, AHubOfHundredsOfThousandsOfArcsIsTheDefinition) {
  // Converging takes 90 iterations, which only a real GPU has the time for.
  PageRankOptions options;
  if (device().info().kind == DeviceKind::software) options.iterations = 3;
  expect_the_definition(stream(), star(300'000, Direction::undirected), options);
}

TEST_P(PageRankOf, AHubBehindANodeWithMoreParallelEdgesIsTheDefinition) {
  std::vector<Edge> edges(50'000, {3, 1});
  for (u32 leaf = 2; leaf < 40'000; ++leaf) edges.push_back({leaf, 0});
  expect_the_definition(stream(), Graph::from_edges(40'000, std::move(edges)), {.iterations = 3});
}

TEST_P(PageRankOf, DanglingNodesIsSpreadOverAllNodes) {
  expect_near(pagerank(stream(), Graph::from_edges(2, {{0, 1}})).ranks, {1 / 2.85, 1.85 / 2.85});
  expect_the_definition(stream(), star(700, Direction::directed));
}

TEST_P(PageRankOf, ASelfLoopOrParallelEdgesIsThatOfOneArc) {
  const std::vector<f32> ranks = pagerank(stream(), Graph::from_edges(2, {{0, 0}, {0, 1}, {1, 0}})).ranks;
  expect_near(ranks, {1.85 / 2.85, 1 / 2.85});
  EXPECT_EQ(pagerank(stream(), Graph::from_edges(2, {{0, 0}, {0, 1}, {0, 1}, {0, 0}, {1, 0}})).ranks, ranks);
  EXPECT_EQ(pagerank(stream(), Graph::from_edges(2, {{0, 0}, {0, 1}, {1, 0}}, Direction::undirected)).ranks, ranks);
}

TEST_P(PageRankOf, AFileWithGapsInItsIdsLeavesThemOut) {
  const Graph graph = read(test::ScratchFolder().write("gaps.txt", "5 9000000000\n"));
  expect_near(pagerank(stream(), graph).ranks, {1 / 2.85, 1.85 / 2.85});
}

TEST_P(PageRankOf, AGraphWithoutEdgesIsUniform) {
  EXPECT_EQ(pagerank(stream(), Graph::from_edges(4, {})).ranks, std::vector<f32>(4, 0.25F));
  EXPECT_TRUE(pagerank(stream(), Graph::from_edges(0, {})).ranks.empty());
}

TEST_P(PageRankOf, AGraphStopsAtTheFirstChangeUnderTheTolerance) {
  const Graph graph = skewed_graph(30, 60, Direction::undirected);
  const auto change_at = [&](u32 iteration) {
    const std::vector<f64> before = plain_pagerank(graph, iteration - 1);
    const std::vector<f64> after = plain_pagerank(graph, iteration);
    f64 change = 0;
    for (std::size_t node = 0; node < after.size(); ++node) change += std::abs(after[node] - before[node]);
    return change;
  };
  for (const u32 iteration : {1U, 2U, 9U}) {
    EXPECT_EQ(pagerank(stream(), graph, {.tolerance = change_at(iteration) * 1.001}).iterations, iteration);
    EXPECT_EQ(pagerank(stream(), graph, {.tolerance = change_at(iteration) * 0.999}).iterations, iteration + 1);
  }
}

TEST_P(PageRankOf, AGraphRunsExactlyTheIterationsAskedFor) {
  for (const u32 iterations : {0U, 1U, 40U}) {
    const Graph graph = star(5, Direction::undirected);
    const PageRank result = pagerank(stream(), graph, {.tolerance = 1, .iterations = iterations});
    EXPECT_EQ(result.iterations, iterations);
    expect_near(result.ranks, plain_pagerank(graph, iterations));
  }
}

TEST_P(PageRankOf, AGraphThatDoesNotSettleIsAnError) {
  EXPECT_TRUE(fails_with(ErrorCode::not_converged, {"within 5 iterations"},
                         [&] { pagerank(stream(), star(5, Direction::undirected), {.max_iterations = 5}); }));
  EXPECT_NO_THROW(stream().sync());
}

TEST_P(PageRankOf, AGraphNamesABadOption) {
  const auto is_refused = [&](std::string_view name, const PageRankOptions& options) {
    return fails_with(ErrorCode::invalid_argument, {name},
                      [&] { pagerank(stream(), star(2, Direction::directed), options); });
  };
  EXPECT_TRUE(is_refused("`damping`", {.damping = 1.5}));
  EXPECT_TRUE(is_refused("`damping`", {.damping = std::nan("")}));
  EXPECT_TRUE(is_refused("`tolerance`", {.tolerance = 0}));
  EXPECT_TRUE(is_refused("`max_iterations`", {.max_iterations = 0}));
}

class PublishedPageRank : public test::DeviceTest {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("REPRISE_TEST_DATA");
    if (folder == nullptr || !std::ifstream(std::string(folder) + "/graphs/expected.json")) {
      constexpr const char* kReason = "REPRISE_TEST_DATA does not name a folder with graphs/expected.json";
      if (std::getenv("CI") != nullptr) FAIL() << kReason;
      GTEST_SKIP() << kReason;
    }
    graphs_ = std::string(folder) + "/graphs/";
    DeviceTest::SetUp();
  }

  // `values` has an id and a rank on each line.
  void expect_ranks(const Graph& graph, const PageRankOptions& options, std::istream&& values, u32 count) const {
    const std::vector<f32> ranks = pagerank(stream(), graph, options).ranks;
    std::string id;
    u32 compared = 0;
    for (f64 expected = 0; values >> id >> expected; ++compared) {
      EXPECT_NEAR(ranks[graph.find(id).value()], expected, 1e-4 * expected) << id;
    }
    EXPECT_EQ(compared, count);
  }

  // The "node" and "value" pairs of a file's "pagerank_top5".
  [[nodiscard]] std::istringstream top_five_of(const std::string& name) const {
    std::ifstream json(graphs_ + "expected.json");
    std::string word;
    while (json >> word && word != '"' + name + "\":") continue;
    while (json >> word && word != "\"pagerank_top5\":") continue;
    std::string pairs;
    while (json >> word && !word.starts_with(']')) {
      if ((word == "\"node\":" || word == "\"value\":") && json >> word) pairs += word + ' ';
    }
    std::erase_if(pairs, [](char letter) { return letter == '"' || letter == ','; });
    return std::istringstream(pairs);
  }

  std::string graphs_;
};

INSTANTIATE_TEST_SUITE_P(, PublishedPageRank, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedPageRank, WikiVoteMatchesNetworkX) {
  const Graph graph = read(graphs_ + "real/wiki-Vote.txt");
  EXPECT_EQ(graph.node_count(), 7115U);
  EXPECT_EQ(graph.edge_count(), 103'689U);
  expect_ranks(graph, {}, top_five_of("real/wiki-Vote.txt"), 5);
  expect_the_definition(stream(), graph);
}

TEST_P(PublishedPageRank, SmallEdgeListsMatchNetworkX) {
  for (const std::string name :
       {"edge-list/comments.edgelist", "edge-list/alphabet.edgelist", "gapbs/4.el", "gapbs/4.wel"}) {
    expect_ranks(read(graphs_ + "formats/" + name), {}, top_five_of("formats/" + name), 5);
  }
}

TEST_P(PublishedPageRank, TheGraphalyticsExamplesMatch) {
  const std::string stem = graphs_ + "graphalytics/example/example-";
  expect_ranks(read(stem + "directed.e"), {.iterations = 2}, std::ifstream(stem + "directed-PR"), 10);
  expect_ranks(read(stem + "undirected.e", {.direction = Direction::undirected}), {.iterations = 2},
               std::ifstream(stem + "undirected-PR"), 9);
}

TEST_P(PublishedPageRank, TheGraphalyticsValidationCaseMatches) {
  const std::string stem = graphs_ + "graphalytics/validation/pr/dir-";
  std::ifstream adjacency_lists(stem + "input");
  std::string edge_list;
  for (std::string line, source, target; std::getline(adjacency_lists, line);) {
    std::istringstream ids(line);
    for (ids >> source; ids >> target;) edge_list += source + ' ' + target + '\n';
  }
  expect_ranks(read(test::ScratchFolder().write("edges.txt", edge_list)), {.iterations = 14},
               std::ifstream(stem + "output"), 50);
}

}  // namespace
}  // namespace reprise::graph
