#include <reprise/graph.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>

#include "conformance/graph/sample_graphs.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(PageRankOf);

std::vector<f64> scaled(std::vector<f64> values, u32 count) {
  if (values.empty()) values.assign(count, 1);
  const f64 sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (f64& value : values) value /= sum;
  return values;
}

// The definition, in f64.
std::vector<f64> plain_pagerank(const Graph& graph, u32 iterations, const PageRankOptions& options = {}) {
  const u32 count = graph.node_count();
  std::vector<std::map<u32, f64>> arcs(count);
  const auto add = [&](u32 from, u32 to, f64 weight) {
    arcs[from][to] = options.weighted ? arcs[from][to] + weight : 1;
  };
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    add(source, target, graph.weight(index));
    if (!graph.is_directed() && source != target) add(target, source, graph.weight(index));
  }
  const std::vector<f64> jumps = scaled(options.personalization, count);
  const std::vector<f64> dangling = options.dangling.empty() ? jumps : scaled(options.dangling, count);
  std::vector<f64> ranks = scaled(options.start, count);
  for (u32 iteration = 0; iteration < iterations; ++iteration) {
    std::vector<f64> next(count);
    f64 dangling_rank = 0;
    for (u32 node = 0; node < count; ++node) {
      f64 out_weight = 0;
      for (const auto& [target, weight] : arcs[node]) out_weight += weight;
      if (out_weight == 0) {
        dangling_rank += ranks[node];
        continue;
      }
      for (const auto& [target, weight] : arcs[node]) next[target] += ranks[node] * weight / out_weight;
    }
    for (u32 node = 0; node < count; ++node) {
      ranks[node] =
          options.damping * (next[node] + dangling_rank * dangling[node]) + (1 - options.damping) * jumps[node];
    }
  }
  return ranks;
}

void expect_near(const std::vector<f32>& ranks, const std::vector<f64>& expected, f64 relative = 1e-5) {
  ASSERT_EQ(ranks.size(), expected.size());
  for (std::size_t node = 0; node < ranks.size(); ++node) {
    ASSERT_NEAR(ranks[node], expected[node], relative * expected[node]) << "node " << node;
  }
}

void expect_the_definition(const Stream& stream, const Graph& graph, const PageRankOptions& options = {},
                           const RunOptions& run = {}) {
  const PageRank result = pagerank(stream, graph, options, run);
  expect_near(result.ranks, plain_pagerank(graph, result.iterations, options));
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

TEST_P(PageRankOf, WeightedGraphsIsTheDefinition) {
  for (const Direction direction : kDirections) {
    expect_the_definition(stream(), skewed_graph(30, 60, direction, true), {.weighted = true});
    expect_the_definition(stream(), skewed_graph(30, 200, direction), {.weighted = true});
    expect_the_definition(stream(), skewed_graph(900, 9000, direction, true), {.iterations = 3, .weighted = true});
  }
  expect_the_definition(stream(), star(40'000, Direction::undirected), {.iterations = 2, .weighted = true});
}

TEST_P(PageRankOf, AGraphWithAWeightThatIsNoChanceNamesItsEdge) {
  for (const f32 weight : {-1.0F, INFINITY}) {
    const Graph graph = Graph::from_edges(3, {{0, 1}, {2, 1}}, Direction::directed, {1, weight});
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"from 2 to 1"},
                           [&] { pagerank(stream(), graph, {.weighted = true}); }));
    expect_the_definition(stream(), graph);
  }
}

TEST_P(PageRankOf, APersonalisedGraphIsTheDefinition) {
  const Graph graph = skewed_graph(30, 60, Direction::directed, true);
  const auto every = [&](u32 step) {
    std::vector<f64> values(graph.node_count());
    for (u32 node = 0; node < values.size(); node += step) values[node] = 1 + node % 4;
    return values;
  };
  for (const PageRankOptions& options : {PageRankOptions{.personalization = every(7)},
                                         {.weighted = true, .personalization = every(29), .dangling = every(3)},
                                         {.iterations = 2, .start = every(5)}}) {
    const PageRank result = pagerank(stream(), graph, options);
    const std::vector<f64> expected = plain_pagerank(graph, result.iterations, options);
    for (u32 node = 0; node < expected.size(); ++node) {
      EXPECT_NEAR(result.ranks[node], expected[node], 1e-5 * expected[node] + 2e-8) << node;
    }
  }
}

TEST_P(PageRankOf, AGraphRefusesWhatIsNoDistribution) {
  for (const std::vector<f64>& values : {std::vector<f64>{1, 1}, {0, 0, 0}, {1, -1, 1}, {1, NAN, 1}}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`personalization"},
                           [&] { pagerank(stream(), star(2, Direction::directed), {.personalization = values}); }));
  }
}

TEST_P(PageRankOf, AGraphPastTheLargestBufferRunsInResidentWindows) {
  for (const bool weighted : {false, true}) {
    const Graph graph = skewed_graph(900, 12'000, Direction::undirected, true);
    expect_the_definition(stream(), graph, {.iterations = 3, .weighted = weighted},
                          {.limits = {.max_buffer_bytes = 20'000}});
    EXPECT_GT(stats_of(graph).buffers, 8U);
    EXPECT_EQ(stats_of(graph).uploaded_bytes, stats_of(graph).bytes);
  }
}

TEST_P(PageRankOf, AGraphPastTheBudgetIsStreamed) {
  constexpr u64 kBudget = 55'000;
  for (const bool weighted : {false, true}) {
    const Graph graph = skewed_graph(900, 12'000, Direction::undirected, true);
    expect_the_definition(stream(), graph, {.tolerance = 0.01, .weighted = weighted},
                          {.limits = {.budget_bytes = kBudget}});
    EXPECT_LE(stats_of(graph).bytes, kBudget);
    EXPECT_GT(stats_of(graph).uploaded_bytes, 3 * kBudget);
  }
}

TEST_P(PageRankOf, AGraphCanStayOnTheDevice) {
  const Graph graph = skewed_graph(30, 60, Direction::directed);
  const PageRank result = pagerank(stream(), graph, {}, {.leave_on_device = true});
  expect_near(stream().read(result.ranks.buffer()), plain_pagerank(graph, result.iterations));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"left on the device"}, [&] { (void)result.ranks[0]; }));
}

TEST_P(PageRankOf, AWatchedRunReportsAndHasTheSameBits) {
  const Graph graph = skewed_graph(30, 60, Direction::directed);
  for (const PageRankOptions& options : {PageRankOptions{}, {.iterations = 11}}) {
    std::vector<u64> steps;
    const PageRank watched =
        pagerank(stream(), graph, options, {.progress = [&](const Progress& now) { steps.push_back(now.done); }});
    EXPECT_EQ(watched.ranks, pagerank(stream(), graph, options).ranks);
    ASSERT_GT(steps.size(), 1U);
    EXPECT_TRUE(std::ranges::is_sorted(steps));
    EXPECT_EQ(steps.back(), watched.iterations);
  }
}

TEST_P(PageRankOf, AnEndlessRunEndsOnAStopOrARelease) {
  const Graph graph = star(5, Direction::undirected);
  const PageRankOptions endless{.iterations = ~u32{0}};
  std::stop_source source;
  const RunOptions stopped{.progress = [&](const Progress&) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, {"pagerank"}, [&] { pagerank(stream(), graph, endless, stopped); }));
  const RunOptions released{.progress = [&](const Progress&) { release(graph); }};
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {"released"}, [&] { pagerank(stream(), graph, endless, released); }));
  expect_the_definition(stream(), graph);
}

class PublishedPageRank : public PublishedGraphs {
 protected:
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
};

INSTANTIATE_TEST_SUITE_P(, PublishedPageRank, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedPageRank, WikiVoteIsTheDefinition) {
  expect_the_definition(stream(), read(graphs_ + "real/wiki-Vote.txt"));
}

TEST_P(PublishedPageRank, TheGraphalyticsExamplesMatch) {
  const std::string stem = graphs_ + "graphalytics/example/example-";
  expect_ranks(read(stem + "directed.e"), {.iterations = 2}, std::ifstream(stem + "directed-PR"), 10);
  expect_ranks(read(stem + "undirected.e", {.direction = Direction::undirected}), {.iterations = 2},
               std::ifstream(stem + "undirected-PR"), 9);
}

TEST_P(PublishedPageRank, TheGraphalyticsValidationCaseMatches) {
  const std::string stem = graphs_ + "graphalytics/validation/pr/dir-";
  expect_ranks(read(stem + "input", {.format = Format::adjacency_list}), {.iterations = 14},
               std::ifstream(stem + "output"), 50);
}

}  // namespace
}  // namespace reprise::graph
