// Borůvka's algorithm: in each round every tree takes the first edge that leaves it, by weight and then by place. That
// order has no ties, so the edges taken close no cycle, and are those that Kruskal's algorithm takes.

#include <reprise/graph/mst.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <limits>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/device_loop.hpp"
#include "graph/structure/disjoint_sets.hpp"

namespace reprise::graph {
namespace {

// Each round at least halves the trees that have an edge out, and the last finds none.
constexpr u32 kMostRounds = 33;

// An integer that sorts as the weight does, or with `flip` the other way. Floats would compare subnormal weights as
// zero on some devices.
Val<u32> key_of(const Span<const f32>& weights, const Val<u32>& flip) {
  constexpr u32 kSign = 1U << 31U;
  const Val<u32> bits = bit_cast<u32>(weights.load_or(global_id(), 1.0F));
  return select(bits > kSign, ~bits, bits | kSign) ^ flip;
}

// Calls `offer(root)` for both trees of this invocation's edge, if they are two.
template <class Offer>
void offer_to_trees(const Span<const u32>& sources, const Span<const u32>& targets, const Span<const u32>& roots,
                    Offer offer) {
  const Val<u32> one = roots[sources[global_id()].load()];
  const Val<u32> other = roots[targets[global_id()].load()];
  if_(one != other, [&] {
    offer(one);
    offer(other);
  });
}

// Most offers lose, and a load finds that out sooner.
void lower(const Span<u32>& least, const Val<u32>& root, const Val<u32>& value) {
  if_(value < atomic_load(least[root]), [&] { atomic_min(least[root], value); });
}

void offer_weights(Span<const u32> sources, Span<const u32> targets, Span<const f32> weights, Val<u32> flip,
                   Span<const u32> roots, Span<u32> least_keys) {
  const Val<u32> key = key_of(weights, flip);
  offer_to_trees(sources, targets, roots, [&](const Val<u32>& root) { lower(least_keys, root, key); });
}

void offer_places(Span<const u32> sources, Span<const u32> targets, Span<const f32> weights, Val<u32> flip,
                  Span<const u32> roots, Span<const u32> least_keys, Span<u32> first_edges) {
  const Val<u32> key = key_of(weights, flip);
  offer_to_trees(sources, targets, roots, [&](const Val<u32>& root) {
    if_(least_keys.load_or(root, key) == key, [&] { lower(first_edges, root, global_id()); });
  });
}

void take_edges(Span<const u32> sources, Span<const u32> targets, Span<const u32> first_edges, Span<const u32> roots,
                Span<u32> parents, Span<bool> is_taken, Span<u32> has_grown) {
  const Val<u32> edge = first_edges[global_id()];
  if_(edge != kNone, [&] {
    is_taken[edge] = true;
    has_grown[0] = 1;
    unite(parents, roots[sources[edge].load()], roots[targets[edge].load()]);
  });
}

Buffer<bool> mark_forest(const Run& run, const MstOptions& options) {
  const Stream& stream = run.stream();
  const Graph& graph = run.graph();
  const bool is_weighted = options.weighted && graph.is_weighted();
  std::vector requests{request_for(graph, Array::edge_sources, {}), request_for(graph, Array::edge_targets, {})};
  if (is_weighted) requests.push_back(request_for(graph, Array::edge_weights, {}));
  const std::vector<PlacedArray> placed = run.place(requests);
  const Buffer<const u32> sources = placed[0].whole();
  const Buffer<const u32> targets = placed[1].whole();
  const Buffer<const f32> weights = is_weighted ? placed[2].whole<f32>() : Buffer<const f32>(stream.alloc<f32>(0));
  const u32 flip = options.maximum ? ~u32{0} : 0;

  const DisjointSets trees(stream, graph.node_count());
  const Buffer<u32> least_keys = stream.alloc<u32>(is_weighted ? graph.node_count() : 0);
  const Buffer<u32> first_edges = stream.alloc<u32>(graph.node_count());
  const Buffer<bool> is_taken = stream.alloc<bool>(sources.size());
  const Buffer<u32> has_grown = stream.alloc<u32>(1);
  const auto begin = [&](const Stream& s) {
    trees.separate(s);
    s.fill(is_taken, false);
    s.fill(has_grown, 1U);
  };
  const auto grow = [&](const Stream& s) {
    s.fill(first_edges, kNone);
    s.fill(has_grown, 0U);
    if (is_weighted) {
      s.fill(least_keys, kNone);
      s.launch(kernel_for<offer_weights>("mst_offer_weights"), threads(sources.size()), sources, targets, weights, flip,
               trees.roots, least_keys);
    }
    s.launch(kernel_for<offer_places>("mst_offer_places"), threads(sources.size()), sources, targets, weights, flip,
             trees.roots, least_keys, first_edges);
    s.launch(kernel_for<take_edges>("mst_take_edges"), threads(first_edges.size()), sources, targets, first_edges,
             trees.roots, trees.parents, is_taken, has_grown);
    trees.find_roots(s);
  };
  DeviceLoop(run, {.max_turns = kMostRounds, .flag = has_grown}, begin, grow).run();
  return is_taken;
}

}  // namespace

Mst mst(const Stream& stream, const Graph& graph, const MstOptions& options, const RunOptions& run) {
  const Call call("mst", stream, graph, run);
  if (graph.edge_count() > u64{std::numeric_limits<i32>::max()}) {
    throw detail::bad_argument("mst", "the number of edges", "less than 2^31", std::to_string(graph.edge_count()),
                               ErrorCode::too_large);
  }
  if (graph.edge_count() == 0) return {call.deliver(std::vector<u32>()), graph.node_count()};
  const Buffer<bool> is_taken = mark_forest(call, options);
  const Buffer<u32> places = stream.alloc<u32>(is_taken.size());
  const Buffer<u32> count = stream.alloc<u32>(1);
  compact_indices(stream, is_taken, places, count);
  // A slice would keep a word for every edge of the graph alive.
  const Buffer<u32> edges = stream.alloc<u32>(stream.read_value(count));
  stream.copy(places.slice(0, edges.size()), edges);
  return {.edges = call.deliver(edges), .tree_count = graph.node_count() - static_cast<u32>(edges.size())};
}

}  // namespace reprise::graph
