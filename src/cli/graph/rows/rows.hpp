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
Algorithm pagerank_row();
Algorithm layout_row();

}  // namespace reprise::cli
