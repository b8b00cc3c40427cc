// Each rank finds the components of its own edges. Their labels are a forest with the same components, so the ranks
// merge those, in pairs, in log2(size) steps.

#include <reprise/kernel.hpp>

#include <algorithm>
#include <span>

#include "distributed/algorithms.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/run.hpp"
#include "graph/structure/disjoint_sets.hpp"

namespace reprise::distributed {
namespace {

void merge_labels(Span<const u32> theirs, Span<const u32> roots, Span<u32> parents) {
  graph::unite(parents, roots[global_id()], roots[theirs[global_id()].load()]);
}

void link_edges(Span<const graph::Edge> edges, Span<const u32> roots, Span<u32> parents) {
  const Val<graph::Edge> edge = edges[global_id()];
  graph::unite(parents, roots[edge.get(&graph::Edge::source)], roots[edge.get(&graph::Edge::target)]);
}

// Each edge is needed once, so they pass through the device a window at a time and are never sorted.
graph::DisjointSets join_own_part(const graph::Run& run, const graph::EdgeSet& part) {
  constexpr u64 kEdgesPerWindow = u64{1} << 15U;
  const Stream& stream = run.stream();
  // Flattening the trees costs a pass over the nodes. Lavapipe cuts short the walk up a tree of two windows' depth.
  const u64 edges_per_flattening = stream.device().info().kind == DeviceKind::software ? 0 : part.node_count / 2;
  graph::DisjointSets sets(stream, part.node_count);
  sets.separate(stream);
  const std::span<const graph::Edge> edges = part.edges;
  for (u64 done = 0, flattened = 0; done < edges.size();) {
    const std::span<const graph::Edge> window = edges.subspan(done, std::min(kEdgesPerWindow, edges.size() - done));
    stream.launch(graph::kernel_for<link_edges>("components_link_edges"), threads(window.size()), stream.upload(window),
                  sets.roots, sets.parents);
    done += window.size();
    if (done - flattened >= edges_per_flattening || done == edges.size()) {
      sets.find_roots(stream);
      flattened = done;
    }
    // Or the windows in flight would pile up.
    stream.sync();
    run.report(done, edges.size());
  }
  return sets;
}

}  // namespace

graph::Components components(const Ranks& ranks, Share share, const graph::RunOptions& run) {
  const Stream stream = ranks.stream();
  if (share.edge_count == 0) return graph::components(stream, share.nodes, {}, run);
  const graph::Call call("components", stream, bare_nodes(share), run);
  const graph::DisjointSets sets = join_own_part(call, even_part(ranks, std::move(share)));
  for (u64 distance = 1; distance < ranks.size(); distance *= 2) {
    if (ranks.rank() % (2 * distance) != 0) {
      ranks.communicator().send(stream, sets.roots, static_cast<u32>(ranks.rank() - distance));
      return {};
    }
    if (ranks.rank() + distance >= ranks.size()) continue;
    const Buffer<u32> labels = stream.alloc<u32>(sets.roots.size());
    ranks.communicator().receive(stream, labels, static_cast<u32>(ranks.rank() + distance));
    stream.launch(graph::kernel_for<merge_labels>("components_merge_labels"), threads(labels.size()), labels,
                  sets.roots, sets.parents);
    sets.find_roots(stream);
  }
  return {.labels = stream.read(sets.roots), .count = graph::count_roots(stream, sets.roots)};
}

}  // namespace reprise::distributed
