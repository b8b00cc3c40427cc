// HITS, eigenvector and Katz centrality, against their definitions in f64.

#include <reprise/graph.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;
using Vector = std::vector<f64>;

REPRISE_CONFORMANCE_SUITE(Spectral);

class Adjacency {
 public:
  Adjacency(const Graph& graph, bool is_weighted) {
    for (u64 index = 0; index < graph.edge_count(); ++index) {
      const auto [source, target] = graph.edge(index);
      f64& entry = entries_[{source, target}];
      entry = is_weighted ? entry + graph.weight(index) : 1;
      if (!graph.is_directed()) entries_[{target, source}] = entry;
    }
  }

  [[nodiscard]] Vector sum(Orientation over, const Vector& values) const {
    Vector sums(values.size());
    for (const auto& [arc, weight] : entries_) {
      if (over == Orientation::in) sums[arc.second] += weight * values[arc.first];
      if (over == Orientation::out) sums[arc.first] += weight * values[arc.second];
    }
    return sums;
  }

 private:
  std::map<std::pair<u32, u32>, f64> entries_;
};

Vector divided(Vector values, f64 divisor) {
  for (f64& value : values) value /= divisor;
  return values;
}

Vector at_unit_sum(const Vector& values) { return divided(values, std::accumulate(values.begin(), values.end(), 0.0)); }

Vector at_unit_length(const Vector& values) {
  return divided(values, std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0)));
}

// NetworkX's stopping rule. It gives the iterations.
template <class Next>
u32 settle(Vector& values, f64 tolerance, Next next) {
  for (u32 iteration = 1;; ++iteration) {
    const Vector before = std::exchange(values, next(values));
    f64 change = 0;
    for (std::size_t node = 0; node < values.size(); ++node) change += std::abs(values[node] - before[node]);
    if (change < tolerance * static_cast<f64>(values.size())) return iteration;
  }
}

void expect_near(const std::vector<f32>& values, const Vector& expected) {
  ASSERT_EQ(values.size(), expected.size());
  const f64 greatest = std::abs(std::ranges::max(expected, {}, [](f64 value) { return std::abs(value); }));
  for (std::size_t node = 0; node < values.size(); ++node) {
    ASSERT_NEAR(values[node], expected[node], 2e-5 * std::abs(expected[node]) + 1e-6 * greatest) << "node " << node;
  }
}

void expect_eigenvector(const Stream& stream, const Graph& graph, const EigenvectorOptions& options,
                        const RunOptions& run = {}) {
  const Adjacency matrix(graph, options.weighted);
  Vector expected = at_unit_sum(options.start.empty() ? Vector(graph.node_count(), 1) : options.start);
  const u32 iterations = settle(expected, options.tolerance, [&](const Vector& now) {
    Vector next = matrix.sum(Orientation::in, now);
    std::ranges::transform(next, now, next.begin(), std::plus());
    return at_unit_length(next);
  });
  const Eigenvector result = eigenvector(stream, graph, options, run);
  EXPECT_EQ(result.iterations, iterations);
  expect_near(result.centralities, expected);
}

void expect_katz(const Stream& stream, const Graph& graph, const KatzOptions& options, const RunOptions& run = {}) {
  const Adjacency matrix(graph, options.weighted);
  Vector expected = options.start.empty() ? Vector(graph.node_count()) : options.start;
  const u32 iterations = settle(expected, options.tolerance, [&](const Vector& now) {
    Vector next = matrix.sum(Orientation::in, now);
    for (std::size_t node = 0; node < next.size(); ++node) {
      next[node] = options.alpha * next[node] + (options.betas.empty() ? options.beta : options.betas[node]);
    }
    return next;
  });
  const Katz result = katz(stream, graph, options, run);
  EXPECT_EQ(result.iterations, iterations);
  expect_near(result.centralities, options.normalized ? at_unit_length(expected) : expected);
}

void expect_hits(const Stream& stream, const Graph& graph, const HitsOptions& options, const RunOptions& run = {}) {
  const Adjacency matrix(graph, options.weighted);
  const Hits result = hits(stream, graph, options, run);
  Vector authorities = options.start.empty() ? Vector(graph.node_count(), 1) : options.start;
  for (u32 iteration = 0; iteration < result.iterations; ++iteration) {
    authorities = at_unit_length(matrix.sum(Orientation::in, matrix.sum(Orientation::out, authorities)));
  }
  const Vector hubs = matrix.sum(Orientation::out, authorities);
  expect_near(result.authorities, options.normalized ? at_unit_sum(authorities) : authorities);
  expect_near(result.hubs, options.normalized ? at_unit_sum(hubs) : hubs);
}

Vector uneven(const Graph& graph) {
  Vector values(graph.node_count());
  for (u32 node = 0; node < values.size(); ++node) values[node] = node % 5;
  return values;
}

TEST_P(Spectral, RandomGraphsFollowTheDefinitions) {
  for (const Direction direction : kDirections) {
    for (const Graph& graph : {skewed_graph(30, 90, direction), skewed_graph(30, 90, direction, true)}) {
      for (const bool weighted : {false, true}) {
        expect_eigenvector(stream(), graph, {.tolerance = 1e-4, .weighted = weighted});
        expect_katz(stream(), graph, {.alpha = 0.01, .weighted = weighted});
        expect_hits(stream(), graph, {.tolerance = 1e-3, .weighted = weighted});
      }
    }
  }
}

TEST_P(Spectral, StartsBetasAndScalesAreNetworkXs) {
  const Graph graph = skewed_graph(30, 90, Direction::directed, true);
  expect_eigenvector(stream(), graph, {.tolerance = 1e-4, .start = uneven(graph)});
  expect_katz(stream(), graph, {.alpha = -0.05, .beta = 3, .normalized = false, .start = uneven(graph)});
  expect_katz(stream(), graph, {.betas = uneven(graph)});
  expect_hits(stream(), graph, {.tolerance = 1e-3, .normalized = false, .start = uneven(graph)});
}

TEST_P(Spectral, HitsFindsAHubOfManyPiecesEitherWay) {
  constexpr u32 kLeaves = 33'000;
  std::vector<Edge> edges;
  for (u32 leaf = 2; leaf < kLeaves; ++leaf) edges.insert(edges.end(), {{0, leaf}, {leaf, 1}});
  expect_hits(stream(), Graph::from_edges(kLeaves, std::move(edges)), {.tolerance = 0.1});
}

TEST_P(Spectral, AToleranceUnderRoundingIsMetWithTheLimit) {
  const Graph triangle_with_tail = Graph::from_edges(4, {{0, 1}, {1, 2}, {2, 0}, {2, 3}}, Direction::undirected);
  // The greatest root of x^3 - x^2 - 3x + 1.
  constexpr f64 kValue = 2.170086486626034;
  const Vector limit{1, 1, kValue - 1, (kValue - 1) / kValue};
  expect_near(eigenvector(stream(), triangle_with_tail, {.tolerance = 1e-30}).centralities, at_unit_length(limit));
  expect_near(hits(stream(), triangle_with_tail).authorities, at_unit_sum(limit));
  expect_katz(stream(), star(3, Direction::undirected), {.tolerance = 1e-12});
}

TEST_P(Spectral, WeightsMayBeHugeOrTiny) {
  for (const f32 unit : {6e37F, 1e30F, 1e-30F}) {
    const Graph graph =
        Graph::from_edges(3, {{0, 1}, {0, 2}, {1, 2}}, Direction::undirected, {unit, 2 * unit, 3 * unit});
    expect_hits(stream(), graph, {.tolerance = 1e-3});
    expect_eigenvector(stream(), graph, {.tolerance = 1e-3, .weighted = true});
  }
}

TEST_P(Spectral, AGraphWithoutEdgesOrNodesHasItsAnswer) {
  const Graph graph = Graph::from_edges(4, {});
  EXPECT_EQ(eigenvector(stream(), graph).centralities, std::vector<f32>(4, 0.5F));
  EXPECT_EQ(katz(stream(), graph).centralities, std::vector<f32>(4, 0.5F));
  EXPECT_EQ(katz(stream(), graph, {.beta = 0}).centralities, std::vector<f32>(4));
  EXPECT_EQ(hits(stream(), graph).hubs, std::vector<f32>(4));
  const Graph empty = Graph::from_edges(0, {});
  EXPECT_TRUE(eigenvector(stream(), empty).centralities.empty());
  EXPECT_TRUE(katz(stream(), empty).centralities.empty());
  EXPECT_TRUE(hits(stream(), empty).authorities.empty());
}

TEST_P(Spectral, NotSettlingIsAnErrorThatSaysWhatToDo) {
  const Graph graph = skewed_graph(30, 90, Direction::undirected);
  const auto fails = [&](std::string_view fragment, auto body) {
    return fails_with(ErrorCode::not_converged, {fragment}, body);
  };
  EXPECT_TRUE(fails("within 2 iterations", [&] { eigenvector(stream(), graph, {.max_iterations = 2}); }));
  EXPECT_TRUE(fails("within 2 iterations", [&] { hits(stream(), graph, {.max_iterations = 2}); }));
  EXPECT_TRUE(fails("lower alpha", [&] { katz(stream(), graph, {.alpha = 0.5, .max_iterations = 9}); }));
  EXPECT_TRUE(fails("range of f32", [&] { katz(stream(), graph, {.alpha = 1e6}); }));
  EXPECT_NO_THROW(stream().sync());
}

TEST_P(Spectral, ABadOptionIsNamed) {
  const Graph graph = Graph::from_edges(2, {{0, 1}}, Direction::directed, {-1});
  const auto refuses = [&](std::string_view name, auto body) {
    return fails_with(ErrorCode::invalid_argument, {name}, body);
  };
  EXPECT_TRUE(refuses("`tolerance`", [&] { eigenvector(stream(), graph, {.tolerance = -1}); }));
  EXPECT_TRUE(refuses("sum of `start`", [&] { eigenvector(stream(), graph, {.start = {0, 0}}); }));
  EXPECT_TRUE(refuses("`alpha`", [&] { katz(stream(), graph, {.alpha = NAN}); }));
  EXPECT_TRUE(refuses("length of `betas`", [&] { katz(stream(), graph, {.betas = {1}}); }));
  EXPECT_TRUE(refuses("`start[1]`", [&] { katz(stream(), graph, {.start = {1, 1e300}}); }));
  EXPECT_TRUE(refuses("from 0 to 1", [&] { hits(stream(), graph); }));
  EXPECT_TRUE(refuses("an edge reaches", [&] { hits(stream(), graph, {.weighted = false, .start = {1, 0}}); }));
}

TEST_P(Spectral, AGraphPastTheBudgetIsStreamed) {
  const RunOptions run{.limits = {.budget_bytes = 80'000}};
  const auto graph = [] { return skewed_graph(500, 14'000, Direction::directed, true); };
  expect_eigenvector(stream(), graph(), {.tolerance = 1e-3, .weighted = true}, run);
  expect_katz(stream(), graph(), {.alpha = 1e-4, .tolerance = 1e-3, .weighted = true}, run);
  expect_hits(stream(), graph(), {.tolerance = 0.1}, run);
}

TEST_P(Spectral, AWatchedRunLeftOnTheDeviceHasTheSameBits) {
  const Graph graph = skewed_graph(30, 90, Direction::directed, true);
  std::map<std::string, u64> done;
  const RunOptions run{.progress = [&](const Progress& now) { done[std::string(now.stage)] = now.done; },
                       .leave_on_device = true};
  const auto read = [&](const Values<f32>& values) { return stream().read(values.buffer()); };
  const Hits plain = hits(stream(), graph);
  EXPECT_EQ(plain.hubs, read(hits(stream(), graph, {}, run).hubs));
  EXPECT_EQ(done["hits"], plain.iterations);
  EXPECT_EQ(katz(stream(), graph).centralities, read(katz(stream(), graph, {}, run).centralities));
  EXPECT_EQ(eigenvector(stream(), graph).centralities, read(eigenvector(stream(), graph, {}, run).centralities));

  std::stop_source source;
  const RunOptions stopped{.progress = [&](const Progress&) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, {"hits"}, [&] { hits(stream(), graph, {}, stopped); }));
}

}  // namespace
}  // namespace reprise::graph
