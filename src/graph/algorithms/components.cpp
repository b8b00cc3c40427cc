// Weak components by Afforest (Sutton, Ben-Nun and Barak): two arcs of each node join most of a giant component, and of
// an undirected graph only the nodes outside it need their other arcs read.

#include <reprise/graph/components.hpp>
#include <reprise/kernel.hpp>

#include <vector>

#include "graph/kernel_for.hpp"
#include "graph/run/arc_windows.hpp"
#include "graph/structure/balanced_rows.hpp"
#include "graph/structure/disjoint_sets.hpp"
#include "graph/structure/strong_labels.hpp"

namespace reprise::graph {
namespace {

using primitives::kGroupSize;

// Rows are sorted, so the first arc gives the least parent, and needs no atomic.
void adopt_first(Span<const u32> offsets, Span<const u32> neighbours, Span<u32> parents, Span<u32> roots,
                 Span<u32> samples) {
  const Val<u32> node = global_id();
  const RowArcs row = arcs_of_row(offsets, node);
  const auto neighbour = [&](u32 at) {
    return select(row.length > constant(at), [&] { return neighbours[row.first_arc + constant(at)].load(); }, node);
  };
  const Val<u32> first = neighbour(0);
  parents[node] = min(first, node);
  roots[node] = min(first, node);
  samples[node] = select(first > node, first, neighbour(1));
}

void link_samples(Span<const u32> samples, Span<const u32> roots, Span<u32> parents) {
  unite(parents, roots[global_id()], roots[samples[global_id()].load()]);
}

// The commonest root among a sample of nodes. A wrong guess costs only time.
void guess_giant(Span<const u32> roots, Span<u32> giant) {
  const Shared<u32> sampled(kGroupSize);
  const Val<u32> own = roots[multiply_high(wrapping_multiply(local_id(), 0x9E3779B9U), roots.size())];
  sampled[local_id()] = own;
  barrier();
  Var<u32> alike(0);
  for_(0, kGroupSize, [&](Val<u32> other) { alike += cast<u32>(sampled[other] == own); });
  primitives::group_reduce(
      alike * kGroupSize + local_id(), [](const Val<u32>& a, const Val<u32>& b) { return max(a, b); },
      [&](const Val<u32>& best) { giant[0] = sampled[best % kGroupSize]; });
}

void link_window(Span<const u32> offsets, Val<u32> first_row, Val<u32> row_count, Val<u32> first_arc,
                 Span<const u32> neighbours, Span<const u32> giant, Span<const u32> roots, Span<u32> parents) {
  const Val<u32> skipped = giant[0];
  visit_rows(
      row_count,
      [&](const Val<u32>& index) {
        const Val<u32> node = first_row + index;
        const Val<u32> begin = max(offsets[node], first_arc) - first_arc;
        const Val<u32> end = min(offsets[node + 1] - first_arc, neighbours.size());
        return RowArcs{node, begin, select(roots[node] == skipped, 0, end - begin)};
      },
      [&](const Val<u32>& node, const Val<u32>& arc) { unite(parents, roots[node], roots[neighbours[arc].load()]); });
}

void join_samples(const Stream& stream, const DeviceCsr& csr, const DisjointSets& sets) {
  const Buffer<u32> samples = stream.alloc<u32>(sets.roots.size());
  stream.launch(kernel_for<adopt_first>("components_adopt_first"), threads(samples.size()), csr.offsets, csr.neighbours,
                sets.parents, sets.roots, samples);
  sets.find_roots(stream);
  stream.launch(kernel_for<link_samples>("components_link_samples"), threads(samples.size()), samples, sets.roots,
                sets.parents);
  sets.find_roots(stream);
}

// One pass over the arcs, so streamed windows are uploaded once. A directed graph needs no reverse view, at the price
// of skipping no node.
Buffer<u32> label_weak_components(const Run& run) {
  const Stream& stream = run.stream();
  const Device device = stream.device();
  // Parents, roots and samples.
  const ArcWindows arcs(run.leaving(3 * sizeof(u32)), {});
  const DisjointSets sets(stream, run.graph().node_count());
  const Buffer<u32> giant = stream.alloc<u32>(1);
  if (arcs.is_whole()) {
    join_samples(stream, run.csr(), sets);
  } else {
    sets.separate(stream);
  }
  if (arcs.is_whole() && !run.graph().is_directed()) {
    stream.launch(kernel_for<guess_giant>("components_guess_giant"), groups(1), sets.roots, giant);
  } else {
    stream.fill(giant, kNone);
  }
  const u64 arc_count = run.graph().array(Array::offsets).back();
  arcs.for_each(stream, [&](const ArcWindow& window) {
    run.report(window.first_arc, arc_count);
    stream.launch(kernel_for<link_window>("components_link_window"),
                  groups(groups_for_rows(device.info(), window.row_count)), arcs.offsets(), window.first_row,
                  window.row_count, window.first_arc, window.neighbours, giant, sets.roots, sets.parents);
  });
  sets.find_roots(stream);
  run.report(arc_count, arc_count);
  return sets.roots;
}

}  // namespace

Components components(const Stream& stream, const Graph& graph, const ComponentsOptions& options,
                      const RunOptions& run) {
  const Call call("components", stream, graph, run);
  if (graph.node_count() == 0) return {call.deliver(std::vector<u32>())};
  const Buffer<u32> labels =
      options.strong && graph.is_directed() ? label_strong_components(call) : label_weak_components(call);
  return {.labels = call.deliver(labels), .count = count_roots(stream, labels)};
}

}  // namespace reprise::graph
