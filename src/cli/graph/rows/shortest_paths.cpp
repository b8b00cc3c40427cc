#include <fmt/core.h>
#include <reprise/error.hpp>
#include <reprise/graph/apsp.hpp>
#include <reprise/graph/bellman_ford.hpp>
#include <reprise/graph/bfs.hpp>

#include <algorithm>
#include <cmath>

#include "cli/graph/cluster.hpp"
#include "cli/graph/rows/rows.hpp"
#include "graph/paths/describe_cycle.hpp"

namespace reprise::cli {
namespace {

// The table takes some 24 bytes a pair.
constexpr u64 kMostPairs = u64{1} << 28U;

struct Search {
  explicit Search(const Flags& flags)
      : from(flags.required_text("--from")),
        orientation(flags.has("--reverse") ? graph::Orientation::in : graph::Orientation::out),
        with_parents(flags.has("--parents")) {}

  [[nodiscard]] graph::SsspOptions sssp_options(const JobInput& input) const {
    return {.orientation = orientation, .weighted = input.is_weighted, .with_parents = with_parents};
  }

  template <class Paths>
  [[nodiscard]] Result result(const std::string& name, Paths paths) const {
    std::vector<bool> is_reached;
    is_reached.reserve(paths.distances.size());
    for (const auto distance : paths.distances) is_reached.push_back(is_finite(distance));
    const auto reached = static_cast<u64>(std::count(is_reached.begin(), is_reached.end(), true));
    Result table{.columns = {{name, graph::Column(std::move(paths.distances).vector(), std::move(is_reached))}},
                 .order = Order::lowest_first,
                 .facts = {{"reached_nodes", reached}}};
    if (with_parents)
      table.columns.push_back({name + "_parent", graph::Column(std::move(paths.parents).vector()), true});
    return table;
  }

  static bool is_finite(u32 distance) { return distance != graph::kNone; }
  static bool is_finite(f32 distance) { return std::isfinite(distance); }

  std::string from;
  graph::Orientation orientation;
  bool with_parents;
};

std::vector<Flag> search_flags() {
  return {{"--from", "ID", "The node at which the paths start"},
          {"--reverse", "", "Follow edges backwards"},
          {"--parents", "", "Also give the node that comes before each on its path"}};
}

Job prepare_bfs(const Flags& flags) {
  return [search = Search(flags)](const JobInput& input) {
    const u32 source = input.node("--from", search.from);
    if (input.cluster != nullptr) return search.result("bfs", input.cluster->bfs(source, {search.orientation}));
    return search.result("bfs", bfs(input.stream(), input.graph, source, {search.orientation}, input.run));
  };
}

Job prepare_sssp(const Flags& flags) {
  return [search = Search(flags)](const JobInput& input) {
    const u32 source = input.node("--from", search.from);
    return search.result("sssp", sssp(input.stream(), input.graph, source, search.sssp_options(input), input.run));
  };
}

Job prepare_bellman_ford(const Flags& flags) {
  return [search = Search(flags)](const JobInput& input) {
    const u32 source = input.node("--from", search.from);
    graph::BellmanFord paths = bellman_ford(input.stream(), input.graph, source, search.sssp_options(input), input.run);
    if (!paths.negative_cycle.empty()) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("bellman-ford: there are no shortest paths, because {} reaches the negative cycle {}",
                              search.from, describe_cycle(input.graph, paths.negative_cycle)));
    }
    return search.result("bellman_ford", std::move(paths));
  };
}

Job prepare_apsp(const Flags& flags) {
  return [ids = flags.texts("--from")](const JobInput& input) {
    graph::ApspOptions options{.weighted = input.is_weighted};
    for (const std::string& id : ids) options.sources.push_back(input.node("--from", id));
    const u32 width = input.graph.node_count();
    const u64 row_count = ids.empty() ? width : ids.size();
    if (row_count * width > kMostPairs) {
      throw Error(ErrorCode::too_large, fmt::format("apsp: expected at most {} pairs, but {} sources and {} nodes make "
                                                    "{}; name fewer sources with --from",
                                                    kMostPairs, row_count, width, row_count * width));
    }
    std::vector<f32> distances = apsp(input.stream(), input.graph, options, input.run).vector();
    Result result;
    for (u32 row = 0; row < row_count; ++row) {
      for (u32 target = 0; target < width; ++target) {
        const f32 distance = distances[u64{row} * width + target];
        if (!std::isfinite(distance)) continue;
        distances[result.pairs.size()] = distance;
        result.pairs.push_back({ids.empty() ? row : options.sources[row], target});
      }
    }
    distances.resize(result.pairs.size());
    result.columns = {{"distance", graph::Column(std::move(distances))}};
    return result;
  };
}

}  // namespace

Algorithm bfs_row() {
  return {.name = "bfs",
          .summary = "Count the edges from one node to each other",
          .flags = search_flags(),
          .can_distribute = true,
          .prepare = prepare_bfs};
}

Algorithm sssp_row() {
  return {.name = "sssp",
          .summary = "Find the shortest paths from one node",
          .flags = search_flags(),
          .weights = WeightUse::by_default,
          .prepare = prepare_sssp};
}

Algorithm bellman_ford_row() {
  return {.name = "bellman-ford",
          .summary = "Find the shortest paths from one node, or a negative cycle, where weights may be negative",
          .flags = search_flags(),
          .weights = WeightUse::by_default,
          .prepare = prepare_bellman_ford};
}

Algorithm apsp_row() {
  return {.name = "apsp",
          .summary = "Find the distances between all pairs of nodes",
          .flags = {{"--from", "ID", "Give only the distances from this node; repeat it for several", true}},
          .weights = WeightUse::by_default,
          .subject = Subject::pairs,
          .prepare = prepare_apsp};
}

}  // namespace reprise::cli
