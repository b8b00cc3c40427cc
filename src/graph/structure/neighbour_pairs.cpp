#include "graph/structure/neighbour_pairs.hpp"

#include <reprise/kernel.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"
#include "graph/structure/balanced_rows.hpp"

namespace reprise::graph {
namespace {

void count_row_ends(Span<const u32> offsets, Span<u32> ends) {
  ends[global_id()] = arcs_of_row(offsets, global_id()).length;
}

void add_second_directions(Span<const u32> offsets, Span<const u8> directions, Span<u32> ends) {
  visit_rows(
      ends.size(), [&](const Val<u32>& node) { return arcs_of_row(offsets, node); },
      [&](const Val<u32>& node, const Val<u32>& arc) {
        if_(directions[arc] == 2, [&] { atomic_add(ends[node], 1); });
      });
}

struct Rows {
  Rows(const Graph& graph, View view, bool with_weights)
      : offsets(graph.array(Array::offsets, view)),
        neighbours(graph.array(Array::neighbours, view)),
        weights(with_weights ? graph.array<f32>(Array::weights, view) : std::span<const f32>()) {}

  // The weight of the arcs from `arc` on that lead to its neighbour, past which it moves `arc`.
  f64 take_parallel(u64 node, u32& arc) const {
    f64 sum = 0;
    for (const u32 first = arc; arc < offsets[node + 1] && neighbours[arc] == neighbours[first]; ++arc) {
      sum += weights.empty() ? 1 : weights[arc];
    }
    return sum;
  }

  std::span<const u32> offsets;
  std::span<const u32> neighbours;
  std::span<const f32> weights;
};

// For each arc of the pairs, the sum of `value_of(weight)` over the directions in which its pair has edges.
template <class T, class ValueOf>
HostArray sum_over_directions(const Graph& graph, bool with_weights, ValueOf value_of) {
  const Rows pairs(graph, kPairsView, false);
  std::vector<T> sums(pairs.neighbours.size());
  for (const Orientation orientation : {Orientation::out, Orientation::in}) {
    if (orientation == Orientation::in && !graph.is_directed()) break;
    const Rows rows(graph, {orientation}, with_weights);
    for_each_block(graph.node_count(), kRowsPerBlock, [&](u64 begin, u64 end) {
      for (u64 node = begin; node < end; ++node) {
        u32 pair = pairs.offsets[node];
        for (u32 arc = rows.offsets[node]; arc < rows.offsets[node + 1];) {
          const u32 neighbour = rows.neighbours[arc];
          const f64 weight = rows.take_parallel(node, arc);
          if (neighbour == node) continue;
          while (pairs.neighbours[pair] != neighbour) ++pair;
          sums[pair] += value_of(weight);
        }
      }
    });
  }
  return HostArray::own(std::move(sums));
}

// Self-loops count, as they do in NetworkX.
f64 greatest_weight(const Run& run) {
  const Rows rows(run.graph(), {}, true);
  std::mutex mutex;
  f64 greatest = -std::numeric_limits<f64>::infinity();
  for_each_block(run.graph().node_count(), kRowsPerBlock, [&](u64 begin, u64 end) {
    f64 here = -std::numeric_limits<f64>::infinity();
    for (u64 node = begin; node < end; ++node) {
      for (u32 arc = rows.offsets[node]; arc < rows.offsets[node + 1];) {
        here = std::max(here, rows.take_parallel(node, arc));
      }
    }
    const std::lock_guard lock(mutex);
    greatest = std::max(greatest, here);
  });
  if (greatest == 0) throw detail::bad_argument(run.name(), "the greatest weight", "other than 0", "0");
  return greatest;
}

}  // namespace

NeighbourPairs place_pairs(const Run& run, bool with_directions) {
  const Graph& graph = run.graph();
  std::vector requests{request_for(graph, Array::offsets, kPairsView),
                       request_for(graph, Array::neighbours, kPairsView)};
  if (with_directions && graph.is_directed()) {
    requests.push_back({.name = "directions of pairs",
                        .make = [&] { return sum_over_directions<u8>(graph, false, [](f64) { return u8{1}; }); }});
  }
  const std::vector<PlacedArray> placed = run.place(requests);
  return {placed[0].whole(), placed[1].whole(),
          placed.size() > 2 ? placed[2].whole<u8>() : Buffer<const u8>(run.stream().alloc<u8>(0))};
}

Buffer<u32> count_pair_ends(const Run& run, const NeighbourPairs& pairs) {
  const Stream& stream = run.stream();
  const u32 node_count = run.graph().node_count();
  const Buffer<u32> ends = stream.alloc<u32>(node_count);
  stream.launch(kernel_for<count_row_ends>("pairs_count_ends"), threads(node_count), pairs.offsets, ends);
  if (pairs.directions.size() > 0) {
    stream.launch(kernel_for<add_second_directions>("pairs_add_second_directions"),
                  groups(groups_for_rows(stream.device().info(), node_count)), pairs.offsets, pairs.directions, ends);
  }
  return ends;
}

Buffer<const f32> place_cube_roots(const Run& run) {
  const auto make = [&] {
    const f64 greatest = greatest_weight(run);
    return sum_over_directions<f32>(run.graph(), true,
                                    [&](f64 weight) { return static_cast<f32>(std::cbrt(weight / greatest)); });
  };
  return run.place({{.name = "cube roots of pairs' weights", .make = make}}).front().whole<f32>();
}

}  // namespace reprise::graph
