#include <fmt/core.h>
#include <reprise/graph/betweenness.hpp>
#include <reprise/graph/edge_betweenness.hpp>

#include <algorithm>
#include <random>
#include <set>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/parallel.hpp"
#include "graph/paths/dependencies.hpp"
#include "graph/paths/distance_bits.hpp"
#include "graph/paths/long_sum.hpp"
#include "graph/paths/source_batches.hpp"
#include "graph/snapshot/arc_sort.hpp"

namespace reprise::graph {
namespace {

// These two add source after source, so the number of slots changes no bit.
void add_to_nodes(Val<u32> slots, Span<const f32> dependencies, Span<LongSum> sums) {
  Var<LongSum> sum = sums.load_wide(global_id());
  for_(0, slots, [&](Val<u32> slot) { add_to(sum, dependencies[slot * sums.size() + global_id()]); });
  sums.store_wide(global_id(), sum.load());
}

// Without `weights`, `distances` are depths.
void add_to_edges(Val<u32> slots, Val<u32> node_count, Val<u32> is_undirected, Span<const u32> sources,
                  Span<const u32> targets, Span<const f32> weights, Span<const u32> distances,
                  Span<const PathCount> counts, Span<const PathCount> shares, Span<LongSum> sums) {
  const Val<u32> edge = global_id();
  const Val<u32> source = sources[edge];
  const Val<u32> target = targets[edge];
  const Val<f32> weight = weights.load_or(edge, 0.0F);
  Var<LongSum> sum = sums.load_wide(edge);
  for_(0, slots, [&](Val<u32> slot) {
    const Val<u32> first = slot * node_count + source;
    const Val<u32> second = slot * node_count + target;
    const Val<u32> first_distance = distances[first];
    const Val<u32> second_distance = distances[second];
    const Val<bool> goes_back = (is_undirected != 0) & (second_distance < first_distance);
    const Val<u32> near = select(goes_back, second_distance, first_distance);
    const Val<u32> far = select(goes_back, first_distance, second_distance);
    const auto is_tight = [&] {
      return far == select(
                        weights.size() > 0, [&] { return extend(near, weight, constant(kLeastStepOfCountedPaths)); },
                        near + 1);
    };
    if_(near < far && is_tight, [&] {
      add_to(sum, multiply(counts.load_wide(select(goes_back, second, first)),
                           shares.load_wide(select(goes_back, first, second))));
    });
  });
  sums.store_wide(edge, sum.load());
}

void scale_all(Span<const LongSum> sums, Val<f32> factor, Span<const f32> parts, Span<f32> scores) {
  scores[global_id()] = sums.load_wide(global_id())[0] * factor * parts.load_or(global_id(), 1.0F);
}

void scale_some(Span<const u32> nodes, Span<const LongSum> sums, Val<f32> factor, Span<f32> scores) {
  const Val<u32> node = nodes[global_id()];
  scores[node] = sums.load_wide(node)[0] * factor;
}

// By Floyd's method, and with no distribution of the standard library's, so a seed means the same everywhere.
std::vector<u32> sample_nodes(u32 node_count, u32 count, u64 seed) {
  std::mt19937_64 random(seed);
  std::set<u32> chosen;
  for (u32 last = node_count - count; last < node_count; ++last) {
    if (!chosen.insert(static_cast<u32>(random() % (u64{last} + 1))).second) chosen.insert(last);
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<u32> choose_sources(const Run& run, const BetweennessOptions& options) {
  if (options.samples && !options.sources.empty()) {
    throw detail::bad_argument(run.name(), "`samples` and `sources`", "not both given", "both");
  }
  if (options.samples == 0U) throw detail::bad_argument(run.name(), "`samples`", "at least 1", "0");
  const u32 node_count = run.graph().node_count();
  if (options.samples && *options.samples < node_count) return sample_nodes(node_count, *options.samples, options.seed);
  std::vector<u32> sources = sources_or_all(run, options.sources);
  std::ranges::sort(sources);
  if (const auto twice = std::ranges::adjacent_find(sources); twice != sources.end()) {
    throw detail::bad_argument(run.name(), "`sources`", "all different",
                               fmt::format("node {} twice", run.graph().id(*twice)));
  }
  return sources;
}

// With an edge of no length, there would be no end to the shortest paths.
void check_lengths(const Run& run) {
  run.check_weights();
  const std::optional<u64> zero = weight_range(run).first_zero;
  if (!zero) return;
  const Edge edge = run.graph().edge(*zero);
  throw detail::bad_argument(
      run.name(),
      fmt::format("the weight of the edge from {} to {}", run.graph().id(edge.source), run.graph().id(edge.target)),
      "above 0", "0");
}

// Calls `add(dependencies, slots)` for each batch of the sources.
void for_each_batch(const Run& run, const BetweennessOptions& options, const std::vector<u32>& sources,
                    detail::FunctionRef<void(const Dependencies&, u32)> add) {
  if (sources.empty()) return;
  const ArcData data{.weights = options.weighted};
  const SearchArcs arcs{run.csr({Orientation::out}, data), run.csr({Orientation::in}, data)};
  const SearchShape shape(run, arcs.forward.neighbours.size(), sources.size());
  const SourceBatches batches(run, shape, sources);
  const Dependencies dependencies(run, shape, arcs, batches.current(), options.endpoints);
  batches.for_each([&](u32 /*first*/, u32 count) {
    dependencies.run();
    add(dependencies, count);
  });
}

// For a sum over `used` of the `candidates` nodes at which a path that counts can start or end.
f32 factor_for(const Graph& graph, const BetweennessOptions& options, u64 candidates, u64 used) {
  if (candidates < 2 || used == 0) return 0;
  const auto all = static_cast<f64>(candidates);
  const f64 for_all_sources = options.normalized ? 1 / (all - 1) : all / (graph.is_directed() ? 1 : 2);
  return static_cast<f32>(for_all_sources / static_cast<f64>(used));
}

// For each edge, its part of the score of its two nodes. Nothing if every edge has the whole.
std::optional<HostArray> parts_of_parallel_edges(const Graph& graph, bool is_weighted) {
  const std::span<const u32> offsets = graph.array(Array::offsets);
  const std::span<const u32> neighbours = graph.array(Array::neighbours);
  const std::span<const u32> arc_to_edge = graph.array(Array::arc_to_edge);
  const auto edge_of = [&](u32 arc) { return arc_to_edge.empty() ? arc : arc_to_edge[arc]; };
  const auto weight_of = [&](u32 arc) { return is_weighted ? graph.weight(edge_of(arc)) : 1; };
  std::vector<f32> parts(graph.edge_count(), 1);
  for_each_block(graph.node_count(), kRowsPerBlock, [&](u64 first_node, u64 end_node) {
    for (u64 node = first_node; node < end_node; ++node) {
      for (u32 begin = offsets[node], end = begin; begin < offsets[node + 1]; begin = end) {
        while (end < offsets[node + 1] && neighbours[end] == neighbours[begin]) ++end;
        if (end - begin == 1 || (!graph.is_directed() && neighbours[begin] < node)) continue;
        f32 least = weight_of(begin);
        f32 count = 0;
        for (u32 arc = begin; arc < end; ++arc) least = std::min(least, weight_of(arc));
        for (u32 arc = begin; arc < end; ++arc) count += weight_of(arc) == least ? 1.0F : 0.0F;
        for (u32 arc = begin; arc < end; ++arc) parts[edge_of(arc)] = weight_of(arc) == least ? 1 / count : 0;
      }
    }
  });
  if (std::ranges::all_of(parts, [](f32 part) { return part == 1; })) return std::nullopt;
  return HostArray::own(std::move(parts));
}

Buffer<LongSum> zero_sums(const Stream& stream, u64 count) {
  Buffer<LongSum> sums = stream.alloc<LongSum>(count);
  stream.fill(sums, LongSum{});
  return sums;
}

}  // namespace

Betweenness betweenness(const Stream& stream, const Graph& graph, const BetweennessOptions& options,
                        const RunOptions& run) {
  const Call call("betweenness", stream, graph, run);
  std::vector<u32> sources = choose_sources(call, options);
  if (options.weighted) check_lengths(call);
  const u64 node_count = graph.node_count();
  const Buffer<LongSum> sums = zero_sums(stream, node_count);
  for_each_batch(call, options, sources, [&](const Dependencies& found, u32 slots) {
    stream.launch(kernel_for<add_to_nodes>("betweenness_add"), threads(node_count), slots, found.dependencies(), sums);
  });

  // Unless ends count, a node is no candidate for its own score, and so a source had one source fewer.
  const u64 itself = options.endpoints || node_count == 0 ? 0 : 1;
  const Buffer<f32> scores = stream.alloc<f32>(node_count);
  stream.launch(kernel_for<scale_all>("betweenness_scale"), threads(node_count), sums,
                factor_for(graph, options, node_count - itself, sources.size()), stream.alloc<f32>(0), scores);
  if (itself != 0) {
    stream.launch(kernel_for<scale_some>("betweenness_scale_sources"), threads(sources.size()), stream.upload(sources),
                  sums, factor_for(graph, options, node_count - 1, sources.size() - 1), scores);
  }
  return {call.deliver(scores), std::move(sources)};
}

Betweenness edge_betweenness(const Stream& stream, const Graph& graph, const BetweennessOptions& options,
                             const RunOptions& run) {
  const Call call("edge-betweenness", stream, graph, run);
  std::vector<u32> sources = choose_sources(call, options);
  const bool is_weighted = options.weighted && graph.is_weighted();
  if (is_weighted) check_lengths(call);
  const Buffer<const f32> none = stream.alloc<f32>(0);
  const Buffer<const u32> edge_sources = call.array(Array::edge_sources);
  const Buffer<const u32> edge_targets = call.array(Array::edge_targets);
  const Buffer<const f32> weights = is_weighted ? call.array<f32>(Array::edge_weights) : none;
  const PlacedArray parts =
      call.place({{.name = is_weighted ? "parts of lightest parallel edges" : "parts of parallel edges",
                   .make = [&] { return parts_of_parallel_edges(graph, is_weighted); }}})
          .front();
  const Buffer<LongSum> sums = zero_sums(stream, graph.edge_count());
  for_each_batch(call, options, sources, [&](const Dependencies& found, u32 slots) {
    stream.launch(kernel_for<add_to_edges>("edge_betweenness_add"), threads(sums.size()), slots, graph.node_count(),
                  u32{!graph.is_directed()}, edge_sources, edge_targets, weights, found.distances(), found.counts(),
                  found.shares(), sums);
  });
  const Buffer<f32> scores = stream.alloc<f32>(sums.size());
  stream.launch(kernel_for<scale_all>("betweenness_scale"), threads(sums.size()), sums,
                factor_for(graph, options, graph.node_count(), sources.size()), parts ? parts.whole<f32>() : none,
                scores);
  return {call.deliver(scores), std::move(sources)};
}

}  // namespace reprise::graph
