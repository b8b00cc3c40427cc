#pragma once

#include "cli/graph/algorithm.hpp"

namespace reprise::cli {

Algorithm info_row();
Algorithm degree_row();
Algorithm bfs_row();
Algorithm sssp_row();
Algorithm bellman_ford_row();
Algorithm apsp_row();
Algorithm closeness_row();
Algorithm betweenness_row();
Algorithm edge_betweenness_row();
Algorithm components_row();
Algorithm triangles_row();
Algorithm clustering_row();
Algorithm kcore_row();
Algorithm mst_row();
Algorithm pagerank_row();
Algorithm layout_row();
Algorithm hits_row();
Algorithm eigenvector_row();
Algorithm katz_row();
Algorithm label_propagation_row();
Algorithm louvain_row();

}  // namespace reprise::cli
