#include <fmt/core.h>
#include <reprise/graph/apsp.hpp>

#include "base/errors.hpp"
#include "graph/paths/describe_cycle.hpp"
#include "graph/paths/distance_search.hpp"
#include "graph/paths/round_search.hpp"
#include "graph/paths/source_batches.hpp"

namespace reprise::graph {
namespace {

constexpr u64 kMostDistances = u64{1} << 30U;

// `find(rows)` gives the rows of the current batch. A result for the host is never whole on the device.
Values<f32> gather_rows(const Run& run, const SourceBatches& batches, u64 row_count,
                        detail::FunctionRef<void(const Buffer<f32>&)> find) {
  const u64 width = run.graph().node_count();
  if (run.options().leave_on_device) {
    const Buffer<f32> distances = run.stream().alloc<f32>(row_count * width);
    batches.for_each([&](u32 first, u32 count) { find(distances.slice(first * width, count * width)); });
    return distances;
  }
  std::vector<f32> distances(row_count * width);
  batches.for_each([&](u32 first, u32 count) {
    const Buffer<f32> rows = run.stream().alloc<f32>(count * width);
    find(rows);
    run.stream().read_into(rows, std::span(distances).subspan(first * width, count * width));
  });
  return distances;
}

}  // namespace

Values<f32> apsp(const Stream& stream, const Graph& graph, const ApspOptions& options, const RunOptions& run) {
  const Call call("apsp", stream, graph, run);
  const std::vector<u32> sources = sources_or_all(call, options.sources);
  if (sources.empty()) return call.deliver(std::vector<f32>());
  if (sources.size() > kMostDistances / graph.node_count()) {
    throw detail::bad_argument("apsp", "the number of distances", fmt::format("at most {}", kMostDistances),
                               fmt::format("{} rows of {}; ask for fewer sources", sources.size(), graph.node_count()),
                               ErrorCode::too_large);
  }
  if (options.weighted) call.check_weights(true);
  const bool has_negative = options.weighted && weight_range(call).has_negative;
  const SearchArcs arcs = has_negative ? SearchArcs{call.csr({}, {.weights = true})}
                                       : DistanceSearch::arcs_for(call, Orientation::out, options.weighted);
  const SearchShape shape(call, arcs.forward.neighbours.size(), sources.size());
  const SourceBatches batches(call, shape, sources);
  if (!has_negative) {
    const DistanceSearch search(call, shape, arcs, batches.current(), false);
    return gather_rows(call, batches, sources.size(), [&](const Buffer<f32>& rows) { search.run(rows); });
  }
  const RoundSearch search(call, shape, arcs.forward, batches.current(), false);
  return gather_rows(call, batches, sources.size(), [&](const Buffer<f32>& rows) {
    if (const std::vector<u32> cycle = search.run(); !cycle.empty()) {
      throw detail::bad_argument("apsp", "the graph", "without a negative cycle",
                                 "one with the cycle " + describe_cycle(graph, cycle));
    }
    search.copy_distances(rows);
  });
}

}  // namespace reprise::graph
