// Peeling. An odd phase finds the least degree that is left, and the even one after it takes away every node that has
// that degree or falls to it.

#include <reprise/graph/kcore.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <vector>

#include "graph/kernel_for.hpp"
#include "graph/structure/balanced_rows.hpp"
#include "graph/structure/neighbour_pairs.hpp"
#include "graph/structure/phases.hpp"

namespace reprise::graph {
namespace {

// There are two levels, so that one can be cleared while the other is in use.
Val<u32> place_of_level(const PhaseStep& step) { return (step.phase + 1) / 2 % 2; }

void sweep(Span<u32> state, Span<u32> queued, Span<const u32> degrees, Span<u32> levels, Span<u32> cores) {
  const PhaseStep step(state, queued);
  const Val<u32> node = global_id();
  const Val<u32> place = place_of_level(step);
  if_(node == 0, [&] { levels[1 - place] = kNone; });
  if_(cores[node] != kNone, [&] { return_(); });
  const Val<u32> degree = degrees[node];
  const Val<u32> level = atomic_load(levels[place]);
  if_(
      step.phase % 2 == 1, [&] { if_(degree < level, [&] { atomic_min(levels[place], degree); }); },
      [&] {
        if_(degree <= level, [&] {
          cores[node] = level;
          step.queue(node);
        });
      });
}

void peel(Span<u32> state, Span<u32> queued, Span<const u32> wave, Span<const u32> offsets, Span<const u32> neighbours,
          Span<const u8> directions, Span<const u32> levels, Span<u32> degrees, Span<u32> cores) {
  const PhaseStep step(state, queued);
  const Val<u32> level = levels[place_of_level(step)];
  Trail trail(step, [&](const Val<u32>& node) { step.queue(node); });
  const auto take_away = [&](const Val<u32>& /*node*/, const Val<u32>& arc) {
    const Val<u32> other = neighbours[arc];
    if_(atomic_load(degrees[other]) > level, [&] {
      const Val<u32> lost = cast<u32>(directions.load_or(arc, 1));
      const Val<u32> before = atomic_subtract(degrees[other], lost);
      if_((before > level) & (before - lost <= level), [&] {
        cores[other] = level;
        trail.add(other);
      });
    });
  };
  visit_rows(
      step.wave_size, [&](const Val<u32>& index) { return arcs_of_row(offsets, wave[index].load()); }, take_away);
  trail.follow([&](const Val<u32>& node) { return arcs_of_row(offsets, node).length; },
               [&](const Val<u32>& node) { visit_row(arcs_of_row(offsets, node), take_away); });
}

}  // namespace

Kcore kcore(const Stream& stream, const Graph& graph, const RunOptions& run) {
  const Call call("kcore", stream, graph, run);
  if (graph.node_count() == 0) return {call.deliver(std::vector<u32>())};
  const NeighbourPairs pairs = place_pairs(call, true);
  const Buffer<u32> degrees = count_pair_ends(call, pairs);
  const Buffer<u32> cores = stream.alloc<u32>(graph.node_count());
  const Buffer<u32> levels = stream.alloc<u32>(2);
  stream.fill(cores, kNone);
  stream.fill(levels, 0U);
  run_phases(
      call,
      [&](const Stream& s, const Grid& grid, const PhaseBuffers& loop) {
        s.launch(kernel_for<sweep>("kcore_sweep"), grid, loop.state, loop.queued, degrees, levels, cores);
      },
      [&](const Stream& s, const Grid& grid, const PhaseBuffers& loop) {
        s.launch(kernel_for<peel>("kcore_peel"), grid, loop.state, loop.queued, loop.wave, pairs.offsets,
                 pairs.neighbours, pairs.directions, levels, degrees, cores);
      });
  return {.numbers = call.deliver(cores), .degeneracy = stream.read_value(reduce(stream, cores, Combine::max))};
}

}  // namespace reprise::graph
