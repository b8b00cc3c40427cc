#include <reprise/graph/clustering.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <vector>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/lower_bound.hpp"
#include "graph/structure/balanced_rows.hpp"
#include "graph/structure/triangle_sums.hpp"

namespace reprise::graph {
namespace {

// An arc's weight times those of the two other sides of each of its triangles. Every triangle is so found six times,
// but each sum has one order, which atomics on floats would not give.
void close_arcs(Val<u32> first, Span<const u32> offsets, Span<const u32> rows, Span<const u32> neighbours,
                Span<const f32> weights, Span<f32> closed) {
  const Val<u32> arc = first + global_id();
  const RowArcs one = arcs_of_row(offsets, rows[arc].load());
  const RowArcs other = arcs_of_row(offsets, neighbours[arc].load());
  const Val<bool> is_one_shorter = one.length < other.length;
  const Val<u32> begin = select(is_one_shorter, one.first_arc, other.first_arc);
  Var<u32> low = select(is_one_shorter, other.first_arc, one.first_arc);
  const Val<u32> end = low + max(one.length, other.length);
  Var<f32> sum(0);
  for_(begin, begin + min(one.length, other.length), [&](Val<u32> side) {
    const Val<u32> third = neighbours[side];
    low = lower_bound(neighbours, low, end, third);
    if_(low < end && [&] { return neighbours[low] == third; }, [&] { sum += weights[side] * weights[low]; });
  });
  closed[global_id()] = sum * weights[arc];
}

// By the ordered pairs of a node's ends that lead to two different neighbours.
template <class Sum>
void divide(Span<const Sum> sums, Val<f32> factor, Span<const u32> offsets, Span<const u32> ends,
            Span<f32> coefficients) {
  const Val<u64> all = cast<u64>(ends[global_id()]);
  const Val<u64> distinct = cast<u64>(arcs_of_row(offsets, global_id()).length);
  const Val<f32> possible = cast<f32>(all * all - all - (all - distinct) * 2);
  const Val<f32> closed = cast<f32>(sums[global_id()]) * factor;
  // A device's division need not give exactly 1 for equals.
  coefficients[global_id()] = select(closed == max(possible, 1.0F), 1.0F, closed / max(possible, 1.0F));
}

Buffer<f32> sum_weighted_triangles(const Run& run, const NeighbourPairs& pairs) {
  const Stream& stream = run.stream();
  const Buffer<const f32> weights = place_cube_roots(run);
  const Buffer<const u32> rows = run.array(Array::rows, kPairsView);
  const Buffer<f32> closed = stream.alloc<f32>(rows.size());
  // About this many times the work of counting.
  constexpr u64 kCost = 16;
  for_each_slice(run, rows.size(), rows.size() * kCost, [&](u32 first, u32 length) {
    stream.launch(kernel_for<close_arcs>("clustering_close_arcs"), threads(length), first, pairs.offsets, rows,
                  pairs.neighbours, weights, closed.slice(first, length));
  });
  const Buffer<f32> sums = stream.alloc<f32>(run.graph().node_count());
  segmented_reduce(stream, closed, pairs.offsets, sums);
  return sums;
}

Buffer<f32> find_coefficients(const Run& run, const ClusteringOptions& options) {
  const Stream& stream = run.stream();
  const bool is_directed = run.graph().is_directed();
  const bool is_fagiolo = options.definition == ClusteringDefinition::networkx;
  const NeighbourPairs pairs = place_pairs(run, true);
  const Buffer<u32> ends = count_pair_ends(run, is_fagiolo ? pairs : place_pairs(run, false));
  const Buffer<f32> coefficients = stream.alloc<f32>(ends.size());
  // An undirected triangle closes two ordered pairs. A weighted sum has each triangle twice.
  if (options.weighted) {
    stream.launch(kernel_for<divide<f32>>("clustering_divide_weighted"), threads(ends.size()),
                  sum_weighted_triangles(run, pairs), is_directed ? 0.5F : 1.0F, pairs.offsets, ends, coefficients);
  } else {
    const TriangleTerm directed_term = is_fagiolo ? TriangleTerm::product : TriangleTerm::opposite;
    stream.launch(kernel_for<divide<u64>>("clustering_divide"), threads(ends.size()),
                  sum_triangles(run, pairs, is_directed ? directed_term : TriangleTerm::each),
                  is_directed ? 1.0F : 2.0F, pairs.offsets, ends, coefficients);
  }
  return coefficients;
}

}  // namespace

Clustering clustering(const Stream& stream, const Graph& graph, const ClusteringOptions& options,
                      const RunOptions& run) {
  if (options.weighted && options.definition == ClusteringDefinition::graphalytics) {
    throw detail::bad_argument("clustering", "the definition for weights", "networkx", "graphalytics");
  }
  const Call call("clustering", stream, graph, run);
  if (graph.node_count() == 0) return {call.deliver(std::vector<f32>())};
  if (options.weighted) call.check_weights(true);
  const Buffer<f32> coefficients = find_coefficients(call, options);
  return {.coefficients = call.deliver(coefficients),
          .average = f64{stream.read_value(reduce(stream, coefficients))} / graph.node_count()};
}

}  // namespace reprise::graph
