#include "graph/snapshot/host_arrays.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/errors.hpp"
#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"

namespace reprise::graph {
namespace {

using Words = std::span<const u32>;

constexpr u64 kElementsPerBlock = u64{1} << 16U;

template <class T = u32, class Value>
HostArray tabulate(u64 count, Value value) {
  const std::shared_ptr<T[]> values(std::make_unique_for_overwrite<T[]>(count));
  for_each_block(count, kElementsPerBlock, [&](u64 begin, u64 end) {
    for (u64 index = begin; index < end; ++index) values[index] = value(index);
  });
  return HostArray::view(std::span<const T>(values.get(), count), values);
}

// Calls `visit(node, arc)` for every arc.
template <class Visit>
void for_each_arc(Words offsets, Visit visit) {
  for_each_block(offsets.size() - 1, kRowsPerBlock, [&](u64 begin, u64 end) {
    for (auto node = static_cast<u32>(begin); node < end; ++node) {
      for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) visit(node, arc);
    }
  });
}

bool is_identity(Words map) {
  u32 next = 0;
  return std::ranges::all_of(map, [&](u32 value) { return value == next++; });
}

// Rows without self-loops and repeats.
std::pair<HostArray, HostArray> simplify(Words offsets, Words neighbours) {
  const auto is_kept = [&](u32 node, u32 arc) {
    return neighbours[arc] != node && (arc == offsets[node] || neighbours[arc] != neighbours[arc - 1]);
  };
  std::vector<u32> starts(offsets.size());
  for_each_arc(offsets, [&](u32 node, u32 arc) { starts[node] += u32{is_kept(node, arc)}; });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), u32{0});
  const u32 count = starts.back();
  LargeArray kept = make_large_array(count);
  std::vector<u32> next = starts;
  for_each_arc(offsets, [&](u32 node, u32 arc) {
    if (is_kept(node, arc)) kept[next[node]++] = neighbours[arc];
  });
  return {HostArray::own(std::move(starts)), HostArray::own(std::move(kept), count)};
}

u32 mate_of(Words offsets, Words neighbours, u32 node, u32 arc) {
  const auto first_arc = [&](u32 from, u32 to) {
    const u32* const all = neighbours.data();
    return static_cast<u64>(std::lower_bound(all + offsets[from], all + offsets[from + 1], to) - all);
  };
  const u32 other = neighbours[arc];
  const u64 mate = first_arc(other, node) + (arc - first_arc(node, other));
  return mate < offsets[other + 1] && neighbours[mate] == node ? static_cast<u32>(mate) : kNone;
}

bool is_edge_list(Array which) {
  return which == Array::edge_sources || which == Array::edge_targets || which == Array::edge_weights;
}

}  // namespace

ElementType element_type_of(Array which) {
  return which == Array::weights || which == Array::edge_weights ? element_type_of<f32>() : element_type_of<u32>();
}

View HostArrays::canonical(Array which, View view) const {
  if (is_edge_list(which)) return {};
  if (edges_.direction == Direction::undirected) view.orientation = Orientation::both;
  return view;
}

std::string HostArrays::name_of(Array which, View view) const {
  constexpr std::array kArrays{"offsets", "neighbours", "weights",      "arc_to_edge",  "edge_to_arc",  "rows",
                               "mates",   "degrees",    "degree_order", "edge_sources", "edge_targets", "edge_weights"};
  constexpr std::array kOrientations{"", "reverse ", "undirected "};
  view = canonical(which, view);
  return std::string(view.is_simple ? "simple " : "") + kOrientations.at(static_cast<std::size_t>(view.orientation)) +
         kArrays.at(static_cast<std::size_t>(which));
}

std::optional<HostArray> HostArrays::get(Array which, View view) {
  const std::string name = name_of(which, view);
  const std::lock_guard lock(mutex_);
  if (const auto found = made_.find(name); found != made_.end()) return found->second;
  std::optional<HostArray> array = make(which, canonical(which, view));
  return made_[name] = std::move(array);
}

Words HostArrays::words(Array which, View view) {
  const std::optional<HostArray> array = get(which, view);
  return array ? array->values() : Words();
}

std::optional<HostArray> HostArrays::make(Array which, View view) {
  if (view.is_simple && (which == Array::weights || which == Array::arc_to_edge || which == Array::edge_to_arc)) {
    throw detail::bad_argument("array", "`which`", "an array that a simple view has", name_of(which, view));
  }
  const std::vector<Edge>& edges = edges_.edges;
  switch (which) {
    case Array::offsets:
    case Array::neighbours: {
      const View whole{view.orientation};
      const auto [offsets, neighbours] = view.is_simple
                                             ? simplify(words(Array::offsets, whole), words(Array::neighbours, whole))
                                             : sort_neighbours(edges_, view.orientation);
      made_[name_of(Array::offsets, view)] = offsets;
      made_[name_of(Array::neighbours, view)] = neighbours;
      return which == Array::offsets ? offsets : neighbours;
    }
    case Array::arc_to_edge: {
      HostArray map = sort_edges(edges_, view.orientation);
      if (is_identity(map.values())) return std::nullopt;
      return map;
    }
    case Array::weights: {
      if (edges_.weights.empty()) return std::nullopt;
      const Words map = words(Array::arc_to_edge, view);
      if (map.empty()) return get(Array::edge_weights, view);
      return tabulate<f32>(map.size(), [&](u64 arc) { return edges_.weights[map[arc]]; });
    }
    case Array::edge_sources: return tabulate(edges.size(), [&](u64 edge) { return edges[edge].source; });
    case Array::edge_targets: return tabulate(edges.size(), [&](u64 edge) { return edges[edge].target; });
    case Array::edge_weights:
      if (edges_.weights.empty()) return std::nullopt;
      return HostArray::view(std::span(edges_.weights));
    default: return make_from_rows(which, view);
  }
}

std::optional<HostArray> HostArrays::make_from_rows(Array which, View view) {
  const Words offsets = words(Array::offsets, view);
  const Words neighbours = words(Array::neighbours, view);
  if (which == Array::degrees) {
    return tabulate(edges_.node_count, [&](u64 node) { return offsets[node + 1] - offsets[node]; });
  }
  if (which == Array::degree_order) {
    const std::vector<u32> places = number_by_falling(words(Array::degrees, view));
    std::vector<u32> order(places.size());
    for (u32 node = 0; node < places.size(); ++node) order[places[node]] = node;
    return HostArray::own(std::move(order));
  }
  if (which == Array::edge_to_arc) {
    const Words map = words(Array::arc_to_edge, view);
    if (map.empty()) return std::nullopt;
    LargeArray arcs = make_large_array(edges_.edges.size());
    for_each_arc(offsets, [&](u32 node, u32 arc) {
      if (view.orientation != Orientation::both || edges_.edges[map[arc]].source == node) arcs[map[arc]] = arc;
    });
    return HostArray::own(std::move(arcs), edges_.edges.size());
  }
  LargeArray values = make_large_array(neighbours.size());
  for_each_arc(offsets, [&](u32 node, u32 arc) {
    values[arc] = which == Array::rows ? node : mate_of(offsets, neighbours, node, arc);
  });
  return HostArray::own(std::move(values), neighbours.size());
}

}  // namespace reprise::graph
