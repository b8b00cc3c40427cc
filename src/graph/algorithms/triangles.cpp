#include <reprise/graph/triangles.hpp>
#include <reprise/primitives.hpp>

#include <vector>

#include "graph/structure/triangle_sums.hpp"

namespace reprise::graph {

Triangles triangles(const Stream& stream, const Graph& graph, const RunOptions& run) {
  const Call call("triangles", stream, graph, run);
  if (graph.node_count() == 0) return {call.deliver(std::vector<u64>())};
  const Buffer<u64> counts = sum_triangles(call, place_pairs(call, false), TriangleTerm::each);
  return {.counts = call.deliver(counts), .total = stream.read_value(reduce(stream, counts)) / 3};
}

u64 triangle_count(const Stream& stream, const Graph& graph, const RunOptions& run) {
  const Call call("triangles", stream, graph, run);
  if (graph.node_count() == 0) return 0;
  return stream.read_value(reduce(stream, sum_triangles(call, place_pairs(call, false), TriangleTerm::once)));
}

}  // namespace reprise::graph
