#pragma once

#include <reprise/any_kernel.hpp>
#include <reprise/device.hpp>
#include <reprise/graph.hpp>

namespace reprise::cli {

struct PageRankTimes {
  double iteration_us = 0;
  double preparation_ms = 0;
};

/// As the peer does, it times 20 iterations from equal ranks, each with its measure of convergence.
PageRankTimes time_pagerank(const Device& device, const graph::Graph& graph, Bounds bounds);

}  // namespace reprise::cli
