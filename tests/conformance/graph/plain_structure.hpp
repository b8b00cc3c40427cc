#pragma once

// The structural algorithms as their definitions say, for small graphs.

#include <reprise/graph/clustering.hpp>
#include <reprise/graph/mst.hpp>

#include <vector>

namespace reprise::graph {

std::vector<u32> plain_components(const Graph& graph, bool is_strong);
std::vector<u64> plain_triangles(const Graph& graph);
std::vector<f64> plain_clustering(const Graph& graph, const ClusteringOptions& options);
std::vector<u32> plain_cores(const Graph& graph);
std::vector<u32> kruskal(const Graph& graph, const MstOptions& options);

}  // namespace reprise::graph
