#include <reprise/graph/bellman_ford.hpp>
#include <reprise/graph/sssp.hpp>

#include <algorithm>

#include "graph/paths/distance_search.hpp"
#include "graph/paths/round_search.hpp"

namespace reprise::graph {
namespace {

Sssp search_without_negatives(const Run& run, u32 source, const SsspOptions& options) {
  const SearchArcs arcs = DistanceSearch::arcs_for(run, options.orientation, options.weighted);
  const SearchShape shape(run, arcs.forward.neighbours.size());
  const DistanceSearch search(run, shape, arcs, run.stream().upload({source}), true);
  const Buffer<f32> distances = run.stream().alloc<f32>(run.graph().node_count());
  search.run(distances);
  return {run.deliver(distances), options.with_parents ? run.deliver(search.find_parents()) : Values<u32>()};
}

}  // namespace

Sssp sssp(const Stream& stream, const Graph& graph, u32 source, const SsspOptions& options, const RunOptions& run) {
  const Call call("sssp", stream, graph, run);
  call.check_node("`source`", source);
  return search_without_negatives(call, source, options);
}

BellmanFord bellman_ford(const Stream& stream, const Graph& graph, u32 source, const SsspOptions& options,
                         const RunOptions& run) {
  const Call call("bellman-ford", stream, graph, run);
  call.check_node("`source`", source);
  if (options.weighted) call.check_weights(true);
  if (!options.weighted || !weight_range(call).has_negative) {
    Sssp paths = search_without_negatives(call, source, options);
    return {.distances = std::move(paths.distances), .parents = std::move(paths.parents)};
  }
  const DeviceCsr arcs = call.csr({options.orientation}, {.weights = true});
  const RoundSearch search(call, SearchShape(call, arcs.neighbours.size()), arcs, stream.upload({source}), true);
  if (std::vector<u32> cycle = search.run(); !cycle.empty()) {
    if (options.orientation == Orientation::in) std::reverse(cycle.begin() + 1, cycle.end());
    return {.negative_cycle = std::move(cycle)};
  }
  const Buffer<f32> distances = stream.alloc<f32>(graph.node_count());
  search.copy_distances(distances);
  return {.distances = call.deliver(distances),
          .parents = options.with_parents ? call.deliver(search.parents()) : Values<u32>()};
}

}  // namespace reprise::graph
