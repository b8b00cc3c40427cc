#include "conformance/graph/sample_graphs.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>

namespace reprise::graph {
namespace {

void skip_without_data() {
  constexpr const char* kReason = "REPRISE_TEST_DATA does not name a folder with graphs/expected.json";
  if (std::getenv("CI") != nullptr) FAIL() << kReason;
  GTEST_SKIP() << kReason;
}

}  // namespace

Graph star(u32 leaves, Direction direction) {
  std::vector<Edge> edges;
  for (u32 leaf = 1; leaf <= leaves; ++leaf) edges.push_back({leaf, 0});
  return Graph::from_edges(leaves + 1, std::move(edges), direction);
}

Graph skewed_graph(u32 nodes, u32 edge_count, Direction direction, bool is_weighted) {
  std::mt19937 random(edge_count);
  const auto node = [&](f64 skew) {
    return static_cast<u32>(std::pow(static_cast<f64>(random()) / 0x1p32, skew) * nodes);
  };
  std::vector<Edge> edges(edge_count);
  for (Edge& edge : edges) edge = {nodes - 1 - node(1.5), node(6)};
  std::vector<f32> weights(is_weighted ? edge_count : 0);
  for (f32& weight : weights) weight = static_cast<f32>(random() % 17) / 4;
  return Graph::from_edges(nodes + 50, std::move(edges), direction, std::move(weights));
}

SnapshotStats stats_of(const Graph& graph) {
  SnapshotStats total;
  for (const SnapshotStats& one : stats().snapshots) {
    if (one.snapshot_id != graph.snapshot_id()) continue;
    total.buffers += one.buffers;
    total.bytes += one.bytes;
    total.uploaded_bytes += one.uploaded_bytes;
  }
  return total;
}

std::string published_graphs() {
  const char* folder = std::getenv("REPRISE_TEST_DATA");
  if (folder != nullptr && std::ifstream(std::string(folder) + "/graphs/expected.json")) {
    return std::string(folder) + "/graphs/";
  }
  skip_without_data();
  return {};
}

void PublishedGraphs::SetUp() {
  graphs_ = published_graphs();
  if (!graphs_.empty()) DeviceTest::SetUp();
}

}  // namespace reprise::graph
