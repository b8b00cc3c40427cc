#include "graph/communities/node_orders.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "graph/parallel.hpp"
#include "graph/snapshot/arc_sort.hpp"

namespace reprise::graph {
namespace {

constexpr u32 kNodesBetweenChecks = 4096;

std::vector<u32> inverse_of(const std::vector<u32>& permutation) {
  std::vector<u32> inverse(permutation.size());
  for (u32 index = 0; index < permutation.size(); ++index) inverse[permutation[index]] = index;
  return inverse;
}

std::vector<u32> greedy_colours(const Run& run) {
  const std::span<const u32> offsets = run.graph().array(Array::offsets, {Orientation::both});
  const std::span<const u32> neighbours = run.graph().array(Array::neighbours, {Orientation::both});
  std::vector<u32> degrees(run.graph().node_count());
  for_each_block(degrees.size(), kRowsPerBlock, [&](u64 begin, u64 end) {
    for (u64 node = begin; node < end; ++node) {
      for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) {
        if (arc == offsets[node] || neighbours[arc] != neighbours[arc - 1])
          degrees[node] += neighbours[arc] == node ? 2 : 1;
      }
    }
  });

  // Until the end, colours count from 1, so that a neighbour without one needs no test.
  std::vector<u32> colours(degrees.size());
  std::vector<u32> last_denied_to(2, kNone);
  u32 done = 0;
  for (const u32 node : inverse_of(number_by_falling(degrees))) {
    if (++done % kNodesBetweenChecks == 0) run.check();
    for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) last_denied_to[colours[neighbours[arc]]] = node;
    u32 colour = 1;
    while (last_denied_to[colour] == node) ++colour;
    colours[node] = colour;
    if (colour + 1 == last_denied_to.size()) last_denied_to.push_back(kNone);
  }
  for (u32& colour : colours) --colour;
  return colours;
}

// Empty where `IdOrder` is.
std::vector<u32> nodes_by_id(const Graph& graph) {
  const std::optional<NodeIds>& ids = edges_of(graph).ids;
  if (!ids) return {};
  std::vector<std::pair<i64, u32>> numbered(ids->size());
  for (u32 node = 0; node < ids->size(); ++node) {
    const std::string_view id = (*ids)[node];
    const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), numbered[node].first);
    if (error != std::errc() || end != id.data() + id.size()) return {};
    numbered[node].second = node;
  }
  if (std::ranges::is_sorted(numbered)) return {};
  std::ranges::sort(numbered);
  std::vector<u32> nodes(numbered.size());
  std::ranges::transform(numbered, nodes.begin(), &std::pair<i64, u32>::second);
  return nodes;
}

}  // namespace

Colouring colour_greedily(const Run& run) {
  const auto colours = run.keep("greedy colours", [&] { return greedy_colours(run); });
  const ArrayRequest request{.name = "greedy colours", .make = [&] { return HostArray::view(std::span(*colours)); }};
  return {run.place({request}).front().whole(), std::ranges::max(*colours) + 1};
}

IdOrder order_by_id(const Run& run) {
  const auto nodes = run.keep("nodes by id", [&] { return nodes_by_id(run.graph()); });
  if (nodes->empty()) return {};
  const std::vector<PlacedArray> placed =
      run.place({{.name = "places by id", .make = [&] { return HostArray::own(inverse_of(*nodes)); }},
                 {.name = "nodes by id", .make = [&] { return HostArray::view(std::span(*nodes)); }}});
  return {placed[0].whole(), placed[1].whole()};
}

}  // namespace reprise::graph
