// Each rank finds the components of its own edges. Their labels are a forest with the same components, so the ranks
// merge those, in pairs, in log2(size) steps.

#include <reprise/kernel.hpp>

#include "distributed/algorithms.hpp"
#include "graph/kernel_for.hpp"
#include "graph/structure/disjoint_sets.hpp"

namespace reprise::distributed {
namespace {

void merge_labels(Span<const u32> theirs, Span<const u32> roots, Span<u32> parents) {
  graph::unite(parents, roots[global_id()], roots[theirs[global_id()].load()]);
}

Buffer<u32> label_own_part(const Ranks& ranks, Share share, graph::RunOptions run) {
  run.leave_on_device = true;
  return graph::components(ranks.stream(), even_part(ranks, std::move(share)), {}, run).labels.buffer();
}

}  // namespace

graph::Components components(const Ranks& ranks, Share share, const graph::RunOptions& run) {
  const Stream stream = ranks.stream();
  if (share.edge_count == 0) return graph::components(stream, share.nodes, {}, run);
  const Buffer<u32> labels = label_own_part(ranks, std::move(share), run);
  const graph::DisjointSets sets(stream, static_cast<u32>(labels.size()));
  stream.copy(labels, sets.parents);
  stream.copy(labels, sets.roots);
  for (u64 distance = 1; distance < ranks.size(); distance *= 2) {
    if (ranks.rank() % (2 * distance) != 0) {
      ranks.communicator().send(stream, sets.roots, static_cast<u32>(ranks.rank() - distance));
      return {};
    }
    if (ranks.rank() + distance >= ranks.size()) continue;
    ranks.communicator().receive(stream, labels, static_cast<u32>(ranks.rank() + distance));
    stream.launch(graph::kernel_for<merge_labels>("components_merge_labels"), threads(labels.size()), labels,
                  sets.roots, sets.parents);
    sets.find_roots(stream);
  }
  return {.labels = stream.read(sets.roots), .count = graph::count_roots(stream, sets.roots)};
}

}  // namespace reprise::distributed
