#pragma once

// Graphs for the tests of algorithms.

#include <reprise/graph/run.hpp>

#include "support/device_test.hpp"

namespace reprise::graph {

inline constexpr Direction kDirections[] = {Direction::directed, Direction::undirected};

/// Node 0 is the target of one edge from each other node.
Graph star(u32 leaves, Direction direction);

/// Degrees from zero to thousands, with self-loops, parallel edges, and 50 more nodes that are isolated. Weights are
/// quarters from 0 to 4, whose sums are exact.
Graph skewed_graph(u32 nodes, u32 edge_count, Direction direction, bool is_weighted = false);

/// Of this graph on all devices.
SnapshotStats stats_of(const Graph& graph);

/// A test on every back end that has the public graphs, or skips. Under CI it fails instead.
class PublishedGraphs : public test::DeviceTest {
 protected:
  void SetUp() override;

  /// Ends with a slash.
  std::string graphs_;
};

/// The folder of public graphs, ending with a slash. If there is none, it skips or fails the test and is empty.
std::string published_graphs();

}  // namespace reprise::graph
