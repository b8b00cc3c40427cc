#include "conformance/graph/plain_structure.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

namespace reprise::graph {
namespace {

// The summed weight from each node to each of its successors.
using Arcs = std::vector<std::map<u32, f64>>;

Arcs arcs_of(const Graph& graph, bool is_mirrored) {
  Arcs arcs(graph.node_count());
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    arcs[source][target] += graph.weight(index);
    if ((is_mirrored || !graph.is_directed()) && source != target) arcs[target][source] += graph.weight(index);
  }
  return arcs;
}

std::vector<u32> others_of(const Arcs& mirrored, u32 node) {
  std::vector<u32> others;
  for (const auto& [other, weight] : mirrored[node]) {
    if (other != node) others.push_back(other);
  }
  return others;
}

}  // namespace

std::vector<u32> plain_components(const Graph& graph, bool is_strong) {
  const Arcs arcs = arcs_of(graph, !is_strong);
  std::vector<std::vector<char>> reaches(arcs.size(), std::vector<char>(arcs.size()));
  const std::function<void(u32, u32)> visit = [&](u32 from, u32 node) {
    if (std::exchange(reaches[from][node], 1) != 0) return;
    for (const auto& [next, weight] : arcs[node]) visit(from, next);
  };
  std::vector<u32> labels(arcs.size());
  for (u32 node = 0; node < arcs.size(); ++node) {
    visit(node, node);
    while (reaches[node][labels[node]] == 0 || reaches[labels[node]][node] == 0) ++labels[node];
  }
  return labels;
}

std::vector<u64> plain_triangles(const Graph& graph) {
  const Arcs arcs = arcs_of(graph, true);
  std::vector<u64> counts(arcs.size());
  for (u32 node = 0; node < arcs.size(); ++node) {
    const std::vector<u32> others = others_of(arcs, node);
    for (const u32 a : others) {
      for (const u32 b : others) counts[node] += a < b ? arcs[a].count(b) : 0;
    }
  }
  return counts;
}

std::vector<f64> plain_clustering(const Graph& graph, const ClusteringOptions& options) {
  const Arcs arcs = arcs_of(graph, false);
  const Arcs mirrored = arcs_of(graph, true);
  f64 greatest = -std::numeric_limits<f64>::infinity();
  for (const auto& row : arcs) {
    for (const auto& [other, weight] : row) greatest = std::max(greatest, weight);
  }
  const auto arc = [&](u32 a, u32 b) {
    return !arcs[a].contains(b) ? 0 : options.weighted ? std::cbrt(arcs[a].at(b) / greatest) : 1;
  };
  const auto both = [&](u32 a, u32 b) { return arc(a, b) + arc(b, a); };
  const auto ends = [&](u32 a, u32 b) { return static_cast<f64>(arcs[a].count(b) + arcs[b].count(a)); };
  const bool is_fagiolo = options.definition == ClusteringDefinition::networkx;
  std::vector<f64> coefficients(arcs.size());
  for (u32 node = 0; node < arcs.size(); ++node) {
    const std::vector<u32> others = others_of(mirrored, node);
    f64 closed = 0;
    f64 possible = 0;
    for (const u32 a : others) {
      for (const u32 b : others) {
        if (a == b) continue;
        closed += is_fagiolo ? both(node, a) * both(node, b) * arc(a, b) : arc(a, b);
        possible += is_fagiolo ? ends(node, a) * ends(node, b) : 1;
      }
    }
    coefficients[node] = closed / std::max(possible, 1.0);
  }
  return coefficients;
}

std::vector<u32> plain_cores(const Graph& graph) {
  const Arcs arcs = arcs_of(graph, false);
  const Arcs mirrored = arcs_of(graph, true);
  const auto ends = [&](u32 a, u32 b) { return arcs[a].count(b) + (graph.is_directed() ? arcs[b].count(a) : 0); };
  std::map<u32, u64> degrees;
  for (u32 node = 0; node < arcs.size(); ++node) {
    degrees[node] = 0;
    for (const u32 other : others_of(mirrored, node)) degrees[node] += ends(node, other);
  }
  std::vector<u32> cores(arcs.size());
  for (u64 level = 0; !degrees.empty();) {
    const auto [node, degree] = *std::ranges::min_element(degrees, {}, &std::pair<const u32, u64>::second);
    cores[node] = static_cast<u32>(level = std::max(level, degree));
    degrees.erase(node);
    for (const u32 other : others_of(mirrored, node)) {
      if (degrees.contains(other)) degrees[other] -= ends(node, other);
    }
  }
  return cores;
}

std::vector<u32> kruskal(const Graph& graph, const MstOptions& options) {
  std::vector<u32> order(graph.edge_count());
  std::iota(order.begin(), order.end(), 0U);
  const auto key = [&](u32 edge) { return options.maximum ? -graph.weight(edge) : graph.weight(edge); };
  if (options.weighted) std::ranges::stable_sort(order, {}, key);
  std::vector<u32> trees(graph.node_count());
  std::iota(trees.begin(), trees.end(), 0U);
  std::vector<u32> taken;
  for (const u32 edge : order) {
    const u32 one = trees[graph.edge(edge).source];
    const u32 other = trees[graph.edge(edge).target];
    if (one == other) continue;
    taken.push_back(edge);
    std::ranges::replace(trees, one, other);
  }
  std::ranges::sort(taken);
  return taken;
}

}  // namespace reprise::graph
