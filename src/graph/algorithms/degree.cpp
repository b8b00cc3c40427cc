#include <reprise/graph/degree.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include "graph/kernel_for.hpp"
#include "graph/lower_bound.hpp"
#include "graph/run/arc_windows.hpp"

namespace reprise::graph {
namespace {

// A row's arcs in a window are three runs: those to lower nodes, the self-loops, and those to higher nodes.
constexpr u32 kRuns = 3;

void cut_rows(Span<const u32> offsets, Val<u32> first_row, Val<u32> first_arc, Span<const u32> neighbours,
              Span<u32> cuts) {
  const Val<u32> node = first_row + global_id();
  const Val<u32> begin = max(offsets[node], first_arc) - first_arc;
  const Val<u32> end = min(offsets[node + 1] - first_arc, neighbours.size());
  if_(global_id() == 0, [&] { cuts[0] = begin; });
  cuts[global_id() * kRuns + 1] = lower_bound(neighbours, begin, end, node);
  cuts[global_id() * kRuns + 2] = lower_bound(neighbours, begin, end, node + 1);
  cuts[global_id() * kRuns + 3] = end;
}

void add_run_lengths(Span<const u32> cuts, Span<u32> degrees) {
  const auto length = [&](u32 run) {
    return cuts[global_id() * kRuns + constant(run + 1)] - cuts[global_id() * kRuns + constant(run)];
  };
  degrees[global_id()] += length(0) + length(1) * 2 + length(2);
}

void add_run_sums(Span<const f32> sums, Val<f32> self_loop_count, Span<f32> degrees) {
  const auto sum = [&](u32 run) { return sums[global_id() * kRuns + constant(run)].load(); };
  degrees[global_id()] += sum(0) + sum(1) * self_loop_count + sum(2);
}

void add_row_lengths(Span<const u32> offsets, Span<u32> degrees) {
  degrees[global_id()] += offsets[global_id() + 1] - offsets[global_id()];
}

void count_neighbours(Span<const u32> neighbours, Span<u32> degrees) {
  atomic_add(degrees[neighbours[global_id()]], 1);
}

void to_floats(Span<const u32> counts, Span<f32> degrees) { degrees[global_id()] = cast<f32>(counts[global_id()]); }

Buffer<const u32> runs_of(const Stream& stream, const ArcWindows& arcs, const ArcWindow& window) {
  const Buffer<u32> cuts = stream.alloc<u32>(u64{window.row_count} * kRuns + 1);
  stream.launch(kernel_for<cut_rows>("degree_cut_rows"), threads(window.row_count), arcs.offsets(), window.first_row,
                window.first_arc, window.neighbours, overwrite(cuts));
  return cuts;
}

// A directed graph's in-degrees come from the same arcs, so that it needs no reverse view.
Buffer<u32> count_ends(const Run& run, Orientation orientation) {
  const Stream& stream = run.stream();
  // The counts, perhaps as floats too, and the cuts of an undirected graph's rows.
  const ArcWindows arcs(run.leaving((run.graph().is_directed() ? 2 : 2 + kRuns) * sizeof(u32)), {});
  const Buffer<u32> degrees = stream.alloc<u32>(run.graph().node_count());
  stream.fill(degrees, 0U);
  if (!run.graph().is_directed()) {
    arcs.for_each(stream, [&](const ArcWindow& window) {
      stream.launch(kernel_for<add_run_lengths>("degree_add_run_lengths"), threads(window.row_count),
                    runs_of(stream, arcs, window), degrees.slice(window.first_row, window.row_count));
    });
    return degrees;
  }
  if (orientation != Orientation::in) {
    stream.launch(kernel_for<add_row_lengths>("degree_add_row_lengths"), threads(degrees.size()), arcs.offsets(),
                  degrees);
  }
  if (orientation != Orientation::out) {
    arcs.for_each(stream, [&](const ArcWindow& window) {
      stream.launch(kernel_for<count_neighbours>("degree_count_neighbours"), threads(window.neighbours.size()),
                    window.neighbours, degrees);
    });
  }
  return degrees;
}

// By rows and not by atomics, whose order would change the bits from run to run.
void add_weights(const Run& run, Orientation orientation, const Buffer<f32>& degrees) {
  const Stream& stream = run.stream();
  // The `in` view may follow.
  const u64 next_bytes = run.graph().is_directed() && orientation == Orientation::out ? kLeastWindowsBytes : 0;
  const ArcWindows arcs(run.leaving((2 + 2 * kRuns) * sizeof(f32), next_bytes), {orientation}, {.weights = true});
  arcs.for_each(stream, [&](const ArcWindow& window) {
    const Buffer<f32> sums = stream.alloc<f32>(u64{window.row_count} * kRuns);
    segmented_reduce(stream, window.weights, runs_of(stream, arcs, window), sums);
    stream.launch(kernel_for<add_run_sums>("degree_add_run_sums"), threads(window.row_count), sums,
                  run.graph().is_directed() ? 1.0F : 2.0F, degrees.slice(window.first_row, window.row_count));
  });
}

}  // namespace

Values<u32> degree(const Stream& stream, const Graph& graph, const DegreeOptions& options, const RunOptions& run) {
  const Call call("degree", stream, graph, run);
  const Buffer<u32> degrees = count_ends(call, options.orientation);
  call.report(1, 1);
  return call.deliver(degrees);
}

Values<f32> weighted_degree(const Stream& stream, const Graph& graph, const DegreeOptions& options,
                            const RunOptions& run) {
  const Call call("degree", stream, graph, run);
  const Buffer<f32> degrees = stream.alloc<f32>(graph.node_count());
  if (graph.is_weighted()) {
    stream.fill(degrees, 0.0F);
    if (!graph.is_directed() || options.orientation != Orientation::in) add_weights(call, Orientation::out, degrees);
    if (graph.is_directed() && options.orientation != Orientation::out) add_weights(call, Orientation::in, degrees);
  } else {
    stream.launch(kernel_for<to_floats>("degree_to_floats"), threads(degrees.size()),
                  count_ends(call, options.orientation), degrees);
  }
  call.report(1, 1);
  return call.deliver(degrees);
}

}  // namespace reprise::graph
