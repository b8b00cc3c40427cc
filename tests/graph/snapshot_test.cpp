#include <reprise/graph/snapshot.hpp>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;
using Words = std::vector<u32>;

Words words(const Graph& graph, Array which, View view = {}) {
  const std::span<const u32> values = graph.array(which, view);
  return {values.begin(), values.end()};
}

// Each is a row, a neighbour and an edge.
std::vector<std::tuple<u32, u32, u32>> plain_arcs(const Graph& graph, View view) {
  const bool is_both = !graph.is_directed() || view.orientation == Orientation::both;
  std::vector<std::tuple<u32, u32, u32>> arcs;
  for (u32 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    if (view.is_simple && source == target) continue;
    const u32 edge = view.is_simple ? 0 : index;
    if (is_both || view.orientation == Orientation::out) arcs.emplace_back(source, target, edge);
    if (is_both ? source != target : view.orientation == Orientation::in) arcs.emplace_back(target, source, edge);
  }
  std::ranges::sort(arcs);
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  return arcs;
}

void expect_the_rows(const Graph& graph, View view) {
  const auto arcs = plain_arcs(graph, view);
  const Words offsets = words(graph, Array::offsets, view);
  const Words rows = words(graph, Array::rows, view);
  const Words neighbours = words(graph, Array::neighbours, view);
  const Words edges = view.is_simple ? Words(arcs.size()) : words(graph, Array::arc_to_edge, view);
  ASSERT_EQ(offsets.size(), graph.node_count() + 1);
  ASSERT_EQ(offsets.back(), arcs.size());
  for (u32 arc = 0; arc < arcs.size(); ++arc) {
    ASSERT_TRUE(arcs[arc] == std::tuple(rows[arc], neighbours[arc], edges[arc])) << arc;
    ASSERT_TRUE(offsets[rows[arc]] <= arc && arc < offsets[rows[arc] + 1]) << arc;
  }
}

TEST(Graph, MadeFromEdgesItNamesNodesByNumber) {
  const Graph graph = Graph::from_edges(12, {{0, 11}}, Direction::undirected);
  EXPECT_FALSE(graph.is_directed());
  EXPECT_EQ(graph.id(11), "11");
  EXPECT_EQ(graph.find("11"), 11U);
  for (const char* absent : {"12", "011", "1x", ""}) EXPECT_EQ(graph.find(absent), std::nullopt) << absent;
}

TEST(Graph, NumbersPastTheEndAreRefused) {
  const Graph graph = Graph::from_edges(2, {{0, 1}});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"edge 1", "less than 2"},
                         [] { Graph::from_edges(2, {{0, 1}, {2, 0}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`node`"}, [&] { (void)graph.id(2); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`index`"}, [&] { (void)graph.edge(1); }));
}

TEST(Graph, ItKeepsTheIdsAndWeightsThatItIsGiven) {
  const std::vector<std::string> ids{"a", "7"};
  const Graph graph = Graph::from_edges(2, {{0, 1}}, Direction::directed, {2.5}, ids);
  EXPECT_EQ(graph.id(0), "a");
  EXPECT_EQ(graph.find("7"), 1U);
  EXPECT_EQ(graph.weight(0), 2.5);
  const auto is_refused = [](std::string_view why, std::vector<f32> weights, const std::vector<std::string>& names) {
    return fails_with(ErrorCode::invalid_argument, {why},
                      [&] { Graph::from_edges(2, {{0, 1}}, Direction::directed, weights, names); });
  };
  EXPECT_TRUE(is_refused("`weights`", {1, 2}, {}));
  EXPECT_TRUE(is_refused("NaN", {NAN}, {}));
  EXPECT_TRUE(is_refused("`ids`", {}, {"a"}));
  EXPECT_TRUE(is_refused("twice", {}, {"a", "a"}));
}

TEST(Graph, EveryViewHasItsArcsSortedByNeighbourAndEdge) {
  for (const Direction direction : kDirections) {
    const Graph graph = skewed_graph(60, 700, direction);
    for (const Orientation orientation : {Orientation::out, Orientation::in, Orientation::both}) {
      expect_the_rows(graph, {orientation});
      expect_the_rows(graph, {orientation, true});
    }
  }
}

TEST(Graph, OneThatIsSortedInPartsHasTheSameRows) {
  expect_the_rows(skewed_graph(3000, 70'000, Direction::undirected), {});
}

TEST(Graph, WeightsAndMapsFollowTheirArcs) {
  for (const Direction direction : kDirections) {
    const Graph graph = skewed_graph(20, 300, direction, true);
    const Words edges = words(graph, Array::arc_to_edge);
    for (u32 arc = 0; arc < edges.size(); ++arc) {
      EXPECT_EQ(graph.array<f32>(Array::weights)[arc], graph.weight(edges[arc]));
      if (graph.is_directed()) continue;
      const u32 mate = graph.array(Array::mates)[arc];
      EXPECT_EQ(edges[mate], edges[arc]);
      EXPECT_EQ(graph.array(Array::rows)[mate], graph.array(Array::neighbours)[arc]);
    }
    for (u32 edge = 0; edge < graph.edge_count(); ++edge) {
      const u32 arc = graph.array(Array::edge_to_arc)[edge];
      EXPECT_EQ(edges[arc], edge);
      EXPECT_EQ(graph.array(Array::rows)[arc], graph.array(Array::edge_sources)[edge]);
      EXPECT_EQ(graph.array(Array::neighbours)[arc], graph.array(Array::edge_targets)[edge]);
    }
  }
}

TEST(Graph, DegreesOrdersAndMatesOfADirectedGraph) {
  const Graph graph = Graph::from_edges(4, {{0, 1}, {1, 0}, {1, 0}, {1, 2}, {3, 3}});
  EXPECT_EQ(words(graph, Array::degrees), (Words{1, 3, 0, 1}));
  EXPECT_EQ(words(graph, Array::degree_order), (Words{1, 0, 3, 2}));
  EXPECT_EQ(words(graph, Array::degrees, {Orientation::in}), (Words{2, 1, 1, 1}));
  EXPECT_EQ(words(graph, Array::degree_order, {Orientation::in}), (Words{0, 1, 2, 3}));
  EXPECT_EQ(words(graph, Array::mates), (Words{1, 0, kNone, kNone, 4}));
}

TEST(Graph, AbsentWeightsAndIdentityMapsAreNotStored) {
  const Graph graph = Graph::from_edges(3, {{0, 1}, {0, 2}, {2, 1}});
  EXPECT_TRUE(graph.array<f32>(Array::weights).empty());
  EXPECT_TRUE(graph.array(Array::arc_to_edge).empty());
  EXPECT_TRUE(graph.array(Array::edge_to_arc).empty());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"f32"}, [&] { (void)graph.array(Array::weights); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"simple"},
                         [&] { (void)graph.array(Array::arc_to_edge, {.is_simple = true}); }));
}

TEST(Graph, ASiblingSharesTheStructureAndTheColumnsThatItKeeps) {
  const Graph first =
      star(1, Direction::directed)
          .with_columns({.nodes = {{"size", Column(std::vector<f32>{1, 2})},
                                   {"name", Column(std::vector<std::string>{"a", ""}, {true, false})}}});
  const Graph second = first.with_columns(
      {.nodes = {{"size", Column(std::vector<i64>{3, 4})}}, .edges = {{"year", Column(std::vector<u32>{1999})}}});
  EXPECT_EQ(second.snapshot_id(), first.snapshot_id());
  EXPECT_EQ(second.array(Array::offsets).data(), first.array(Array::offsets).data());
  EXPECT_EQ(second.node_column("name").version(), first.node_column("name").version());
  EXPECT_FALSE(second.node_column("name").has_value(1));
  EXPECT_EQ(first.node_column("size").values<f32>()[1], 2);
  EXPECT_EQ(second.node_column("size").values<i64>()[1], 4);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"year", "none"}, [&] { (void)first.edge_column("year"); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"i64", "f32"}, [&] { (void)second.node_column("size").values<f32>(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"length of \"x\""},
                         [&] { (void)first.with_columns({.edges = {{"x", first.node_column("size")}}}); }));
}

}  // namespace
}  // namespace reprise::graph
