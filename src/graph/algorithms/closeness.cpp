#include <reprise/graph/closeness.hpp>

#include "graph/kernel_for.hpp"
#include "graph/paths/distance_search.hpp"
#include "graph/paths/long_sum.hpp"
#include "graph/paths/source_batches.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph {
namespace {

// The nodes that a search reached, and the sum of their distances.
using Totals = Vec<f32, 2>;

// A group for each slot.
void score(Span<const f32> distances, Val<u32> node_count, Val<u32> is_wf_improved, Span<f32> scores) {
  Var<u32> reached(0);
  Var<LongSum> sum;
  for_(local_id(), node_count, primitives::kGroupSize, [&](Val<u32> node) {
    const Val<f32> distance = distances[group_id() * node_count + node];
    if_(isfinite(distance), [&] {
      reached += 1;
      add_to(sum, distance);
    });
  });
  primitives::group_reduce(
      vec(cast<f32>(reached), sum[0]), [](const Val<Totals>& a, const Val<Totals>& b) { return a + b; },
      [&](const Val<Totals>& totals) {
        const Val<f32> others = totals[0] - 1;
        const auto quotient = [&] {
          return others / totals[1] * select(is_wf_improved != 0, others / cast<f32>(node_count - 1), 1.0F);
        };
        scores[group_id()] = select(totals[1] > 0, quotient, 0.0F);
      });
}

}  // namespace

Values<f32> closeness(const Stream& stream, const Graph& graph, const ClosenessOptions& options,
                      const RunOptions& run) {
  const Call call("closeness", stream, graph, run);
  if (graph.node_count() == 0) return call.deliver(std::vector<f32>());
  const SearchArcs arcs = DistanceSearch::arcs_for(call, options.orientation, options.weighted);
  const SearchShape shape(call, arcs.forward.neighbours.size(), graph.node_count());
  const SourceBatches batches(call, shape, sources_or_all(call, {}));
  const DistanceSearch search(call, shape, arcs, batches.current(), false);
  const Buffer<f32> distances = stream.alloc<f32>(shape.layout.item_count);
  const Buffer<f32> scores = stream.alloc<f32>(graph.node_count());
  batches.for_each([&](u32 first, u32 count) {
    search.run(distances);
    stream.launch(kernel_for<score>("closeness_score"), groups(count), distances, graph.node_count(),
                  u32{options.wf_improved}, overwrite(scores.slice(first, count)));
  });
  return call.deliver(scores);
}

}  // namespace reprise::graph
