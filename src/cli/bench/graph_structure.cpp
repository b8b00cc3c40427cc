// Each time is of a whole call of the public function on a resident graph, with its result left on the device.

#include <reprise/graph/components.hpp>
#include <reprise/graph/kcore.hpp>
#include <reprise/graph/mst.hpp>
#include <reprise/graph/triangles.hpp>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

#include "cli/bench/graph_inputs.hpp"
#include "graph/parallel.hpp"
#include "graph/snapshot/edge_set.hpp"
#include "graph/structure/neighbour_pairs.hpp"

namespace reprise::cli {
namespace {

using graph::Array;
using graph::Graph;

graph::RunOptions on_device() { return {.leave_on_device = true}; }

class HostSets {
 public:
  explicit HostSets(u32 count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0U); }

  u32 root(u32 node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  /// Whether the ends were apart.
  bool unite(graph::Edge edge) {
    const u32 one = root(edge.source);
    const u32 other = root(edge.target);
    if (one != other) parents_[std::max(one, other)] = std::min(one, other);
    return one != other;
  }

 private:
  std::vector<u32> parents_;
};

// Whether `test(node, row_of)` holds for every `step`-th node.
template <class Test>
bool holds_at_nodes(const Graph& graph, u32 step, Test test) {
  const std::span<const u32> offsets = graph.array(Array::offsets);
  const std::span<const u32> neighbours = graph.array(Array::neighbours);
  const auto row_of = [&](u64 node) { return neighbours.subspan(offsets[node], offsets[node + 1] - offsets[node]); };
  std::atomic<bool> holds = true;
  graph::for_each_block(graph.node_count() / step, 16, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) {
      if (!test(index * step, row_of)) holds = false;
    }
  });
  return holds;
}

}  // namespace

Figures run_components_at(const Device& device, u32 scale) {
  const Graph& graph = kronecker_input(scale);
  graph::Components found;
  Figures figures = time_calls(device, 16, [&](u32) { found = components(device.stream(), graph, {}, on_device()); });
  HostSets sets(graph.node_count());
  for (const graph::Edge edge : edges_of(graph).edges) sets.unite(edge);
  u32 node = 0;
  const auto is_right = [&](u32 label) { return label == sets.root(node++); };
  require_result(std::ranges::all_of(device.stream().read(found.labels.buffer()), is_right), "components");
  figures.push_back({"count", static_cast<double>(found.count), ""});
  return figures;
}

Figures run_triangles_at(const Device& device, u32 scale) {
  const Stream stream = device.stream();
  const Graph& graph = kronecker_input(scale);
  u64 total = 0;
  const auto count = [&] { total = triangle_count(stream, graph); };
  Figures figures;
  if (device.info().is_gpu()) {
    figures = time_calls(device, 3, [&](u32) { count(); });
  } else {
    // A count takes a CPU seconds, so none is spent on the preparation.
    const double preparation_us = elapsed_us([&] {
      static_cast<void>(graph::ResidentGraph(stream, graph).csr(graph::kPairsView));
      triangle_count(stream, kronecker_input(4));
    });
    figures = {{"time", elapsed_us(count), "us"}, {"preparation", preparation_us / 1000, "ms"}};
  }
  triangles(stream, kronecker_input(4));
  graph::Triangles found;
  figures.push_back({"at_each_node", elapsed_us([&] { found = triangles(stream, graph, on_device()); }), "us"});

  // To count at every node would take the host minutes.
  const std::vector<u64> counts = stream.read(found.counts.buffer());
  const bool is_right = holds_at_nodes(graph, graph.node_count() / 1024, [&](u64 node, auto row_of) {
    u64 closed = 0;
    for (const u32 second : row_of(node)) {
      const bool is_shorter = row_of(node).size() < row_of(second).size();
      const std::span<const u32> longer = row_of(is_shorter ? second : node);
      for (const u32 third : row_of(is_shorter ? node : second))
        closed += u64{std::ranges::binary_search(longer, third)};
    }
    return closed == 2 * counts[node];
  });
  require_result(is_right && found.total == total, "triangles");
  figures.push_back({"count", static_cast<double>(total), ""});
  return figures;
}

Figures run_kcore_at(const Device& device, u32 scale) {
  const Graph& graph = kronecker_input(scale);
  graph::Kcore found;
  Figures figures = time_calls(device, 2, [&](u32) { found = kcore(device.stream(), graph, on_device()); });
  // A node of core k has k neighbours in that core, and no more than k in deeper ones.
  const std::vector<u32> cores = device.stream().read(found.numbers.buffer());
  const bool is_right = holds_at_nodes(graph, 1, [&](u64 node, auto row_of) {
    const auto as_deep = [&](u32 least) {
      return std::ranges::count_if(row_of(node), [&](u32 other) { return cores[other] >= least; });
    };
    return as_deep(cores[node]) >= cores[node] && as_deep(cores[node] + 1) <= cores[node];
  });
  require_result(is_right && found.degeneracy > 0, "kcore");
  return figures;
}

Figures run_mst_at(const Device& device, u32 scale) {
  const Graph& graph = kronecker_input(scale);
  graph::Mst forest;
  Figures figures = time_calls(device, 2, [&](u32) {
    forest = mst(device.stream(), graph, {}, on_device());
    device.stream().sync();
  });
  // Kruskal's algorithm, for weights that are whole and under 256.
  const graph::EdgeSet& set = edges_of(graph);
  std::vector<std::vector<u32>> by_weight(256);
  for (u32 edge = 0; edge < set.edges.size(); ++edge) by_weight.at(static_cast<u32>(set.weights[edge])).push_back(edge);
  HostSets sets(graph.node_count());
  std::vector<u32> taken;
  for (const std::vector<u32>& edges : by_weight) {
    std::ranges::copy_if(edges, std::back_inserter(taken), [&](u32 edge) { return sets.unite(set.edges[edge]); });
  }
  std::ranges::sort(taken);
  require_result(device.stream().read(forest.edges.buffer()) == taken, "mst");
  return figures;
}

}  // namespace reprise::cli
