// Components, triangles, clustering, cores and spanning forests, against their definitions.

#include <reprise/graph/clustering.hpp>
#include <reprise/graph/components.hpp>
#include <reprise/graph/kcore.hpp>
#include <reprise/graph/mst.hpp>
#include <reprise/graph/read.hpp>
#include <reprise/graph/triangles.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <set>

#include "conformance/graph/plain_structure.hpp"
#include "conformance/graph/sample_graphs.hpp"
#include "graph/structure/triangle_sums.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;
constexpr ClusteringOptions kGraphalytics{.definition = ClusteringDefinition::graphalytics};

// About one edge a node leaves many components of all sizes.
Graph sparse_graph(u32 nodes, u32 edge_count, Direction direction) {
  std::mt19937 random(edge_count);
  std::vector<Edge> edges(edge_count);
  for (Edge& edge : edges) edge = {static_cast<u32>(random() % nodes), static_cast<u32>(random() % nodes)};
  return Graph::from_edges(nodes, std::move(edges), direction);
}

std::vector<Graph> varied_graphs() {
  std::vector<Graph> graphs;
  for (const Direction direction : kDirections) {
    graphs.push_back(skewed_graph(70, 1200, direction, true));
    graphs.push_back(sparse_graph(200, direction == Direction::directed ? 290 : 150, direction));
    graphs.push_back(Graph::from_edges(2, {{1, 1}}, direction));
    graphs.push_back(Graph::from_edges(3, {}, direction));
    graphs.push_back(Graph::from_edges(0, {}, direction));
  }
  return graphs;
}

void expect_components(const Stream& stream, const Graph& graph, bool is_strong, const RunOptions& run = {}) {
  const std::vector<u32> labels = plain_components(graph, is_strong);
  const Components found = components(stream, graph, {is_strong}, run);
  EXPECT_EQ(found.labels, labels);
  EXPECT_EQ(found.count, std::set(labels.begin(), labels.end()).size());
}

void expect_clustering(const Stream& stream, const Graph& graph, const ClusteringOptions& options) {
  const std::vector<f64> expected = plain_clustering(graph, options);
  const Clustering found = clustering(stream, graph, options);
  ASSERT_EQ(found.coefficients.size(), expected.size());
  for (u32 node = 0; node < expected.size(); ++node) {
    ASSERT_NEAR(found.coefficients[node], expected[node], 1e-5 * std::abs(expected[node])) << node;
  }
  EXPECT_NEAR(found.average * graph.node_count(), std::accumulate(expected.begin(), expected.end(), 0.0), 1e-4);
}

REPRISE_CONFORMANCE_SUITE(Structure);

TEST_P(Structure, ComponentsAreNamedByTheirLeastNodes) {
  for (const Graph& graph : varied_graphs()) {
    expect_components(stream(), graph, false);
    expect_components(stream(), graph, true);
  }
}

TEST_P(Structure, WeakComponentsAreTheSameInWindows) {
  for (const Direction direction : kDirections) {
    // Every edge comes twelve times, so that there are many windows and still many components.
    const Graph few = sparse_graph(500, 300, direction);
    std::vector<Edge> edges(12 * few.edge_count());
    for (u64 index = 0; index < edges.size(); ++index) edges[index] = few.edge(index % few.edge_count());
    const Graph graph = Graph::from_edges(few.node_count(), edges, direction);
    const std::vector<u32> labels = plain_components(few, false);
    EXPECT_EQ(components(stream(), graph, {}, {.limits = {.budget_bytes = 21'000}}).labels, labels);
    EXPECT_LT(stats_of(graph).bytes, 3000U);
    EXPECT_EQ(components(stream(), graph, {}, {.limits = {.max_buffer_bytes = 4096}}).labels, labels);
    EXPECT_GT(stats_of(graph).buffers, 4U);
  }
}

TEST_P(Structure, ALongPathIsOneComponentAndOneTree) {
  constexpr u32 kNodes = 3000;
  std::vector<Edge> edges;
  for (u32 node = 1; node < kNodes; ++node) edges.push_back({node - 1, node});
  const Graph path = Graph::from_edges(kNodes, edges, Direction::undirected);
  EXPECT_EQ(components(stream(), path).labels, std::vector<u32>(kNodes, 0));
  EXPECT_EQ(mst(stream(), path).edges.size(), edges.size());
}

TEST_P(Structure, ALongPathOrCycleTakesFewStepsToPeel) {
  constexpr u32 kNodes = 2500;
  std::vector<Edge> edges;
  for (u32 node = 1; node < kNodes; ++node) edges.push_back({node - 1, node});
  u64 steps = 0;
  const RunOptions counting{.progress = [&](const Progress& now) { steps = now.done; }};
  const Graph path = Graph::from_edges(kNodes, edges);
  EXPECT_EQ(kcore(stream(), path, counting).numbers, std::vector<u32>(kNodes, 1));
  EXPECT_LT(steps, 20U);
  EXPECT_EQ(components(stream(), path, {.strong = true}, counting).count, kNodes);
  EXPECT_LT(steps, 20U);
  edges.push_back({kNodes - 1, 0});
  EXPECT_EQ(components(stream(), Graph::from_edges(kNodes, edges), {.strong = true}, counting).labels,
            std::vector<u32>(kNodes, 0));
  EXPECT_LT(steps, 20U);
}

TEST_P(Structure, AChainOfCyclesTakesFarFewerRoundsThanItHasComponents) {
  constexpr u32 kNodes = 128;
  std::vector<Edge> edges;
  for (u32 node = 1; node < kNodes; ++node) {
    edges.push_back({node - 1, node});
    if (node % 2 == 1) edges.push_back({node, node - 1});
  }
  u64 steps = 0;
  expect_components(stream(), Graph::from_edges(kNodes, edges), true,
                    {.progress = [&](const Progress& now) { steps = now.done; }});
  // Taking one component a round would take 4,000.
  EXPECT_LT(steps, 5 * kNodes);
}

TEST_P(Structure, TrianglesIgnoreDirectionsSelfLoopsAndParallelEdges) {
  for (const Graph& graph : varied_graphs()) {
    const std::vector<u64> counts = plain_triangles(graph);
    const Triangles found = triangles(stream(), graph);
    EXPECT_EQ(found.counts, counts);
    EXPECT_EQ(found.total * 3, std::accumulate(counts.begin(), counts.end(), u64{0}));
    EXPECT_EQ(triangle_count(stream(), graph), found.total);
  }
}

TEST_P(Structure, ARowMayTakeSeveralTables) {
  const Graph graph = skewed_graph(30, 500, Direction::directed);
  const graph::Run run("triangles", stream(), graph, {});
  const NeighbourPairs pairs = place_pairs(run, true);
  for (const TriangleTerm term : {TriangleTerm::once, TriangleTerm::product}) {
    EXPECT_EQ(stream().read(sum_triangles(run, pairs, term, 3)), stream().read(sum_triangles(run, pairs, term)));
  }
}

TEST_P(Structure, ClusteringFollowsEachDefinition) {
  for (const Graph& graph : varied_graphs()) {
    for (const ClusteringOptions& options : {ClusteringOptions{}, kGraphalytics, {.weighted = true}}) {
      expect_clustering(stream(), graph, options);
    }
  }
}

TEST_P(Structure, WeightedClusteringTakesTinyAndNegativeWeightsAndNoOthers) {
  const auto weighing = [](std::vector<f32> weights) {
    return Graph::from_edges(4, {{0, 1}, {1, 2}, {2, 0}, {2, 3}}, Direction::undirected, std::move(weights));
  };
  expect_clustering(stream(), weighing({1e-20F, -3e-20F, 2e-20F, 1}), {.weighted = true});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"greatest weight"},
                         [&] { clustering(stream(), weighing({0, 0, -1, 0}), {.weighted = true}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"from 1 to 2", "finite"},
                         [&] { clustering(stream(), weighing({1, INFINITY, 1, 1}), {.weighted = true}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"graphalytics"},
                         [&] { clustering(stream(), weighing({}), {ClusteringDefinition::graphalytics, true}); }));
}

TEST_P(Structure, CoreNumbersAreThoseOfPeeling) {
  for (const Graph& graph : varied_graphs()) {
    const std::vector<u32> cores = plain_cores(graph);
    const Kcore found = kcore(stream(), graph);
    EXPECT_EQ(found.numbers, cores);
    EXPECT_EQ(found.degeneracy, cores.empty() ? 0 : std::ranges::max(cores));
  }
}

TEST_P(Structure, TheSpanningForestPrefersEarlierEdges) {
  std::vector<Graph> graphs = varied_graphs();
  graphs.push_back(Graph::from_edges(6, {{0, 1}, {1, 0}, {1, 2}, {1, 2}, {2, 3}, {2, 3}, {3, 4}, {3, 4}, {4, 5}},
                                     Direction::directed, {0, -0.0F, 2e-45F, 0, -1, -INFINITY, -2, -3, INFINITY}));
  for (const Graph& graph : graphs) {
    for (const MstOptions& options : {MstOptions{}, {.weighted = false}, {.maximum = true}}) {
      const Mst forest = mst(stream(), graph, options);
      EXPECT_EQ(forest.edges, kruskal(graph, options));
      EXPECT_EQ(forest.tree_count, components(stream(), graph).count);
    }
  }
}

// Each gives the bytes of its result, wherever that is.
std::map<std::string, std::function<std::vector<std::byte>(const RunOptions&)>> calls_on(const Stream& stream,
                                                                                         const Graph& graph) {
  const auto bytes_of = [stream](const auto& values, const RunOptions& run) {
    const auto host = run.leave_on_device ? stream.read(values.buffer()) : values.vector();
    const std::span<const std::byte> bytes = std::as_bytes(std::span(host));
    return std::vector<std::byte>(bytes.begin(), bytes.end());
  };
  using Options = const RunOptions&;
  return {
      {"components", [=](Options run) { return bytes_of(components(stream, graph, {}, run).labels, run); }},
      {"components, strong", [=](Options run) { return bytes_of(components(stream, graph, {true}, run).labels, run); }},
      {"triangles", [=](Options run) { return bytes_of(triangles(stream, graph, run).counts, run); }},
      {"clustering", [=](Options run) { return bytes_of(clustering(stream, graph, {}, run).coefficients, run); }},
      {"clustering, weighted",
       [=](Options run) { return bytes_of(clustering(stream, graph, {.weighted = true}, run).coefficients, run); }},
      {"kcore", [=](Options run) { return bytes_of(kcore(stream, graph, run).numbers, run); }},
      {"mst", [=](Options run) { return bytes_of(mst(stream, graph, {}, run).edges, run); }}};
}

TEST_P(Structure, EachGivesTheSameBitsWatchedAndOnTheDeviceAndUploadsOnce) {
  const Graph graph = skewed_graph(30, 200, Direction::directed, true);
  for (const auto& [name, call] : calls_on(stream(), graph)) {
    SCOPED_TRACE(name);
    const std::vector<std::byte> first = call({});
    const u64 uploaded_bytes = stats_of(graph).uploaded_bytes;
    std::string stage;
    EXPECT_EQ(call({.progress = [&](const Progress& now) { stage = now.stage; }, .leave_on_device = true}), first);
    EXPECT_EQ(stage, name.substr(0, name.find(',')));
    EXPECT_EQ(stats_of(graph).uploaded_bytes, uploaded_bytes);
  }
}

TEST_P(Structure, ASecondAlgorithmUploadsNothingThatTheFirstDid) {
  const Graph graph = skewed_graph(30, 200, Direction::undirected);
  triangles(stream(), graph);
  const u64 uploaded_bytes = stats_of(graph).uploaded_bytes;
  kcore(stream(), graph);
  clustering(stream(), graph);
  EXPECT_EQ(stats_of(graph).uploaded_bytes, uploaded_bytes);
}

TEST_P(Structure, EachStopsOnRequestAndRefusesWhatDoesNotFit) {
  const Graph graph = skewed_graph(30, 200, Direction::directed, true);
  for (const auto& each : calls_on(stream(), graph)) {
    SCOPED_TRACE(each.first);
    release(graph);
    EXPECT_TRUE(fails_with(ErrorCode::too_large, {"100 bytes", "bytes are needed"},
                           [&] { each.second({.limits = {.budget_bytes = 100}}); }));
    const std::stop_source stop;
    const RunOptions run{.progress = [&](const Progress&) { stop.request_stop(); }, .stop = stop.get_token()};
    EXPECT_TRUE(fails_with(ErrorCode::cancelled, {"stopped"}, [&] { each.second(run); }));
  }
}

class PublishedStructure : public PublishedGraphs {};
INSTANTIATE_TEST_SUITE_P(, PublishedStructure, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedStructure, EachFileHasItsComponentsAndTriangles) {
  const nlohmann::json expected = nlohmann::json::parse(std::ifstream(graphs_ + "expected.json"));
  ASSERT_FALSE(expected["graphs"].empty());
  for (const auto& [name, figures] : expected["graphs"].items()) {
    const Graph graph = read(graphs_ + name);
    EXPECT_EQ(components(stream(), graph).count, figures["weak_components"].get<u32>()) << name;
    EXPECT_EQ(triangle_count(stream(), graph), figures["triangles"].get<u64>()) << name;
  }
}

void expect_graphalytics(const Stream& stream, const Graph& graph, const std::string& labels_path,
                         const std::string& coefficients_path) {
  const Components found = components(stream, graph);
  std::ifstream labels(labels_path);
  std::set<std::string> distinct;
  u32 lines = 0;
  for (std::string id, label; labels >> id >> label; ++lines) {
    EXPECT_EQ(found.labels[graph.find(id).value()], found.labels[graph.find(label).value()]) << id;
    distinct.insert(label);
  }
  EXPECT_TRUE(labels_path.empty() || found.count == distinct.size());
  const Clustering local = clustering(stream, graph, kGraphalytics);
  std::ifstream coefficients(coefficients_path);
  std::string id;
  for (f64 value = 0; coefficients >> id >> value; ++lines) {
    EXPECT_NEAR(local.coefficients[graph.find(id).value()], value, 1e-6) << id;
  }
  EXPECT_EQ(lines, graph.node_count() * (labels_path.empty() || coefficients_path.empty() ? 1 : 2));
}

TEST_P(PublishedStructure, TheGraphalyticsCasesMatch) {
  for (const Direction direction : kDirections) {
    const std::string stem =
        graphs_ + "graphalytics/example/example-" + (direction == Direction::directed ? "directed" : "undirected");
    expect_graphalytics(stream(), read(stem + ".e", {.direction = direction}), stem + "-WCC", stem + "-LCC");
  }
  const std::string folder = graphs_ + "graphalytics/validation/";
  const ReadOptions lists{.format = Format::adjacency_list};
  expect_graphalytics(stream(), read(folder + "wcc/dir-input", lists), folder + "wcc/dir-output", "");
  expect_graphalytics(stream(), read(folder + "lcc/dir-input", lists), "", folder + "lcc/dir-output");
}

}  // namespace
}  // namespace reprise::graph
