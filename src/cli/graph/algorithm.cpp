#include "cli/graph/algorithm.hpp"

#include "cli/graph/cluster.hpp"
#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {

u32 JobInput::node(std::string_view flag, const std::string& id) const {
  if (const std::optional<u32> found = cluster != nullptr ? cluster->find(id) : graph.find(id)) return *found;
  if (graph.node_count() == 0) refuse_flag(flag, "the id of a node", id);
  refuse_flag(flag, "the id of a node, such as \"" + (cluster != nullptr ? cluster->id(0) : graph.id(0)) + '"', id);
}

std::vector<Algorithm> algorithms() {
  // clang-format off
  return {
      info_row(),
      degree_row(),
      components_row(),
      triangles_row(),
      clustering_row(),
      kcore_row(),
      mst_row(),
      bfs_row(),
      sssp_row(),
      bellman_ford_row(),
      apsp_row(),
      closeness_row(),
      betweenness_row(),
      edge_betweenness_row(),
      pagerank_row(),
      hits_row(),
      eigenvector_row(),
      katz_row(),
      label_propagation_row(),
      louvain_row(),
      layout_row(),
  };
  // clang-format on
}

}  // namespace reprise::cli
