#include <reprise/graph/degree.hpp>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

REPRISE_CONFORMANCE_SUITE(Degree);

void expect_the_definition(const Stream& stream, const Graph& graph, Orientation orientation,
                           const RunOptions& run = {}) {
  std::vector<u32> counts(graph.node_count());
  std::vector<f32> sums(graph.node_count());
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto add = [&](u32 node) {
      counts[node] += 1;
      sums[node] += graph.weight(index);
    };
    if (!graph.is_directed() || orientation != Orientation::in) add(graph.edge(index).source);
    if (!graph.is_directed() || orientation != Orientation::out) add(graph.edge(index).target);
  }
  EXPECT_EQ(degree(stream, graph, {orientation}, run), counts);
  EXPECT_EQ(weighted_degree(stream, graph, {orientation}, run), sums);
}

TEST_P(Degree, CountsEveryEndOfEveryEdge) {
  for (const Direction direction : kDirections) {
    for (const Orientation orientation : {Orientation::out, Orientation::in, Orientation::both}) {
      expect_the_definition(stream(), skewed_graph(30, 400, direction, true), orientation);
    }
    expect_the_definition(stream(), skewed_graph(30, 400, direction), Orientation::both);
    expect_the_definition(stream(), Graph::from_edges(3, {}, direction), Orientation::both);
    expect_the_definition(stream(), Graph::from_edges(0, {}, direction), Orientation::both);
  }
}

TEST_P(Degree, IsTheSameInResidentWindowsThatCutRows) {
  for (const Direction direction : kDirections) {
    const Graph graph = skewed_graph(20, 5000, direction, true);
    expect_the_definition(stream(), graph, Orientation::both, {.limits = {.max_buffer_bytes = 4096}});
    EXPECT_GT(stats_of(graph).buffers, 10U);
  }
}

TEST_P(Degree, IsTheSameInStreamedWindows) {
  for (const Direction direction : kDirections) {
    const Graph graph = skewed_graph(20, 10'000, direction, true);
    expect_the_definition(stream(), graph, Orientation::both, {.limits = {.budget_bytes = 40'000}});
    EXPECT_LT(stats_of(graph).bytes, 1000U);
  }
}

TEST_P(Degree, RunsOnADeviceWithLessMemoryThanTheGraph) {
  constexpr u64 kMemoryBytes = u64{1} << 18U;
  const Device small = Device::open(device().info().name, {.memory_limit_bytes = kMemoryBytes});
  const Graph graph = skewed_graph(20, 80'000, Direction::undirected);
  expect_the_definition(small.stream(), graph, Orientation::both);
  EXPECT_GT(stats_of(graph).uploaded_bytes, 4 * kMemoryBytes);
  small.close();
}

TEST_P(Degree, CanStayOnTheDevice) {
  const Values<u32> degrees = degree(stream(), star(2, Direction::directed), {}, {.leave_on_device = true});
  EXPECT_EQ(stream().read(degrees.buffer()), (std::vector<u32>{2, 1, 1}));
}

}  // namespace
}  // namespace reprise::graph
