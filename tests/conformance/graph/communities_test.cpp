#include <reprise/graph.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <set>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;
using Labels = std::vector<u32>;

REPRISE_CONFORMANCE_SUITE(Communities);

Labels count_up(u32 count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), 0U);
  return labels;
}

template <class Row>
std::vector<Row> rows_of(const Graph& graph) {
  std::vector<Row> rows(graph.node_count());
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    rows[source].insert(target);
    if (source != target) rows[target].insert(source);
  }
  return rows;
}

// In rising order.
template <class Row>
Labels commonest(const Row& row, const Labels& labels) {
  std::map<u32, u32> votes;
  u32 most = 0;
  for (const u32 neighbour : row) most = std::max(most, ++votes[labels[neighbour]]);
  Labels best;
  for (const auto& [label, count] : votes) {
    if (count == most) best.push_back(label);
  }
  return best;
}

Labels plain_cdlp(const Graph& graph, u32 iterations) {
  const auto rows = rows_of<std::multiset<u32>>(graph);
  Labels labels = count_up(graph.node_count());
  for (u32 iteration = 0; iteration < iterations; ++iteration) {
    const Labels before = labels;
    for (u32 node = 0; node < rows.size(); ++node) {
      if (!rows[node].empty()) labels[node] = commonest(rows[node], before).front();
    }
  }
  return labels;
}

Labels plain_label_propagation(const Graph& graph) {
  const auto rows = rows_of<std::set<u32>>(graph);
  Labels order = count_up(graph.node_count());
  std::ranges::stable_sort(order, std::greater(), [&](u32 node) { return rows[node].size() + rows[node].count(node); });
  Labels colours(order.size(), kNone);
  for (const u32 node : order) {
    std::set<u32> taken;
    for (const u32 neighbour : rows[node]) taken.insert(colours[neighbour]);
    for (colours[node] = 0; taken.contains(colours[node]);) ++colours[node];
  }
  std::ranges::sort(order, {}, [&](u32 node) { return colours[node]; });
  Labels labels = count_up(graph.node_count());
  for (Labels before; before != labels;) {
    before = labels;
    for (const u32 node : order) {
      const Labels best = commonest(rows[node], labels);
      if (!best.empty() && !std::ranges::binary_search(best, labels[node])) labels[node] = best.back();
    }
  }
  return labels;
}

f64 plain_modularity(const Graph& graph, const Labels& communities, const LouvainOptions& options) {
  std::vector<f64> out(graph.node_count());
  std::vector<f64> in(graph.node_count());
  f64 within = 0;
  f64 total = 0;
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const f64 weight = options.weighted ? graph.weight(index) : 1;
    const u32 from = communities[graph.edge(index).source];
    const u32 to = communities[graph.edge(index).target];
    out[from] += weight;
    in[to] += weight;
    total += weight;
    if (from == to) within += weight;
  }
  f64 by_chance = 0;
  for (std::size_t each = 0; each < out.size(); ++each) {
    by_chance += graph.is_directed() ? out[each] * in[each] : std::pow((out[each] + in[each]) / 2, 2);
  }
  return within / total - options.resolution * by_chance / total / total;
}

Louvain checked_louvain(const Stream& stream, const Graph& graph, const LouvainOptions& options = {}) {
  Louvain result = louvain(stream, graph, options);
  EXPECT_NEAR(result.modularity, plain_modularity(graph, result.communities, options), 1e-9);
  u32 count = 0;
  for (const u32 community : result.communities) {
    EXPECT_LE(community, count);
    count = std::max(count, community + 1);
  }
  EXPECT_EQ(result.community_count, count);
  return result;
}

// Each clique has one edge to the next, which weighs `bridge`.
Graph ring_of_cliques(u32 cliques, u32 size, f32 within = 1, f32 bridge = 1) {
  std::vector<Edge> edges;
  std::vector<f32> weights;
  for (u32 node = 0; node < cliques * size; ++node) {
    for (u32 other = node / size * size; other < node; ++other) edges.push_back({other, node});
    weights.resize(edges.size(), within);
    if (node % size == 0) edges.push_back({node, (node + size + 1) % (cliques * size)});
    weights.resize(edges.size(), bridge);
  }
  return Graph::from_edges(cliques * size, std::move(edges), Direction::undirected, std::move(weights));
}

Labels runs_of(u32 length, u32 count) {
  Labels labels = count_up(length * count);
  for (u32& label : labels) label /= length;
  return labels;
}

TEST_P(Communities, LabelsSpreadAsOneByOneInRowsOfEveryLength) {
  for (const Graph& graph :
       {skewed_graph(60, 90, Direction::undirected), skewed_graph(1500, 6000, Direction::directed)}) {
    const LabelPropagation result = label_propagation(stream(), graph);
    EXPECT_EQ(result.labels, plain_label_propagation(graph));
    EXPECT_EQ(result.community_count, std::set(result.labels.begin(), result.labels.end()).size());
    EXPECT_EQ(label_propagation(stream(), graph, {.iterations = 3}).labels, plain_cdlp(graph, 3));
  }
}

TEST_P(Communities, ARowAtTheEdgeOfItsKindHasEveryVoteCounted) {
  // The centre of each star sees a different label at each leaf but the last, to which it has two edges.
  std::vector<Edge> edges;
  u32 node_count = 0;
  for (const u32 length : {32U, 33U, 1024U, 1025U, 2048U, 2049U}) {
    for (u32 leaf = 1; leaf <= length; ++leaf) edges.push_back({node_count, node_count + std::min(leaf, length - 1)});
    node_count += length;
  }
  const Graph graph = Graph::from_edges(node_count, std::move(edges));
  EXPECT_EQ(label_propagation(stream(), graph, {.iterations = 1}).labels, plain_cdlp(graph, 1));
}

TEST_P(Communities, CdlpBreaksTiesByIdsThatAreAllNumbers) {
  const auto label_of_centre = [&](const std::vector<std::string>& ids) {
    const Graph graph = Graph::from_edges(3, {{0, 1}, {0, 2}}, Direction::directed, {}, ids);
    return graph.id(label_propagation(stream(), graph, {.iterations = 1}).labels[0]);
  };
  EXPECT_EQ(label_of_centre({"5", "10", "9"}), "9");
  EXPECT_EQ(label_of_centre({"x", "10", "9"}), "10");
}

TEST_P(Communities, LabelsThatDoNotSettleAreAnError) {
  EXPECT_TRUE(fails_with(ErrorCode::not_converged, {"within 1 iterations"},
                         [&] { label_propagation(stream(), star(3, Direction::undirected), {.max_iterations = 1}); }));
}

TEST_P(Communities, LouvainFindsCliquesWhateverTheScaleOfTheWeights) {
  for (const f32 weight : {1.0F, 3e37F, 1e-35F}) {
    EXPECT_EQ(checked_louvain(stream(), ring_of_cliques(4, 4, weight, weight)).communities, runs_of(4, 4));
  }
}

TEST_P(Communities, LouvainHeedsItsOptions) {
  const Graph graph = ring_of_cliques(4, 4, 1, 100);
  EXPECT_NE(checked_louvain(stream(), graph).communities, runs_of(4, 4));
  EXPECT_EQ(checked_louvain(stream(), graph, {.weighted = false}).communities, runs_of(4, 4));
  EXPECT_EQ(checked_louvain(stream(), graph, {.resolution = 0}).community_count, 1U);
  EXPECT_EQ(checked_louvain(stream(), graph, {.resolution = 1000}).community_count, 16U);
  EXPECT_EQ(checked_louvain(stream(), graph, {.resolution = 0, .max_levels = 1}).levels, 1U);
  EXPECT_EQ(checked_louvain(stream(), graph, {.resolution = 0, .threshold = 1}).levels, 1U);
}

TEST_P(Communities, LouvainGivesTheSameOnEveryDevice) {
  const Graph graph = skewed_graph(300, 3000, Direction::directed, true);
  static const Louvain kExpected = louvain(Device::open("reference").stream(), graph, {.seed = 7});
  const Louvain result = checked_louvain(stream(), graph, {.seed = 7});
  EXPECT_EQ(result.communities, kExpected.communities);
  EXPECT_EQ(result.modularity, kExpected.modularity);
}

TEST_P(Communities, AGraphWithoutWeightBetweenNodesHasEachAlone) {
  for (const Graph& graph : {Graph::from_edges(0, {}), Graph::from_edges(3, {}), Graph::from_edges(2, {{1, 1}})}) {
    EXPECT_EQ(label_propagation(stream(), graph).labels, count_up(graph.node_count()));
    const Louvain result = louvain(stream(), graph);
    EXPECT_EQ(result.communities, count_up(graph.node_count()));
    EXPECT_NEAR(result.modularity, 0, 1e-15);
  }
  EXPECT_EQ(louvain(stream(), Graph::from_edges(2, {{0, 1}}, Direction::undirected, {0})).community_count, 2U);
  EXPECT_EQ(louvain(stream(), Graph::from_edges(2, {{0, 1}}, Direction::undirected)).community_count, 1U);
}

TEST_P(Communities, WhatIsWrongOrTooLargeIsNamed) {
  const Graph graph = ring_of_cliques(6, 5, 1, -1);
  const auto refuses = [&](std::string_view name, const LouvainOptions& options) {
    return fails_with(ErrorCode::invalid_argument, {name}, [&] { louvain(stream(), graph, options); });
  };
  EXPECT_TRUE(refuses("from 0 to 6", {}));
  EXPECT_TRUE(refuses("`resolution`", {.resolution = -1}));
  EXPECT_TRUE(refuses("`threshold`", {.threshold = NAN}));
  EXPECT_TRUE(refuses("`max_levels`", {.max_levels = 0}));
  const RunOptions tight{.limits = {.budget_bytes = 300}};
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"louvain", "300"},
                         [&] { louvain(stream(), graph, {.weighted = false}, tight); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"300"}, [&] { label_propagation(stream(), graph, {}, tight); }));
}

TEST_P(Communities, AWatchedRunLeftOnTheDeviceIsTheSameAndCanBeStopped) {
  const Graph graph = ring_of_cliques(4, 4, 1, 2);
  std::vector<u64> steps;
  const RunOptions run{.progress = [&](const Progress& now) { steps.push_back(now.done); }, .leave_on_device = true};
  EXPECT_EQ(checked_louvain(stream(), graph).communities,
            stream().read(louvain(stream(), graph, {}, run).communities.buffer()));
  EXPECT_GT(steps.size(), 2U);
  EXPECT_TRUE(std::ranges::is_sorted(steps));
  EXPECT_EQ(stream().read(label_propagation(stream(), graph, {}, run).labels.buffer()), plain_label_propagation(graph));

  std::stop_source source;
  const RunOptions stopped{.progress = [&](const Progress&) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, {"louvain"}, [&] { louvain(stream(), graph, {}, stopped); }));
}

class PublishedCommunities : public PublishedGraphs {
 protected:
  // The file has an id and a label on each line.
  void expect_cdlp(const Graph& graph, u32 iterations, const std::string& path) const {
    const Labels labels = label_propagation(stream(), graph, {.iterations = iterations}).labels;
    std::ifstream file(path);
    u32 compared = 0;
    for (std::string id, label; file >> id >> label; ++compared) {
      EXPECT_EQ(graph.id(labels[graph.find(id).value()]), label) << id;
    }
    EXPECT_EQ(compared, graph.node_count());
  }
};

INSTANTIATE_TEST_SUITE_P(, PublishedCommunities, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedCommunities, TheGraphalyticsCasesMatch) {
  const std::string example = graphs_ + "graphalytics/example/example-";
  expect_cdlp(read(example + "directed.e"), 2, example + "directed-CDLP");
  expect_cdlp(read(example + "undirected.e", {.direction = Direction::undirected}), 2, example + "undirected-CDLP");
  const std::string validation = graphs_ + "graphalytics/validation/cdlp/dir-";
  expect_cdlp(read(validation + "input", {.format = Format::adjacency_list}), 5, validation + "output");
}

TEST_P(PublishedCommunities, LouvainIsWithinAPercentOfNetworkX) {
  // Its mean over ten seeds.
  EXPECT_GT(checked_louvain(stream(), read(graphs_ + "real/karate.graph")).modularity, 0.99 * 0.4177);
  EXPECT_GT(checked_louvain(stream(), read(graphs_ + "real/football.gml")).modularity, 0.99 * 0.6044);
}

}  // namespace
}  // namespace reprise::graph
