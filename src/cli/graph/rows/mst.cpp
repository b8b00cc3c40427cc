#include <reprise/graph/mst.hpp>

#include <utility>
#include <vector>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  return [maximum = flags.has("--maximum")](const JobInput& input) {
    const graph::Mst forest =
        mst(input.stream(), input.graph, {.weighted = input.is_weighted, .maximum = maximum}, input.run);
    std::vector<graph::Edge> pairs;
    std::vector<f32> weights;
    f64 total = 0;
    for (const u32 edge : forest.edges) {
      pairs.push_back(input.graph.edge(edge));
      total += weights.emplace_back(input.is_weighted ? input.graph.weight(edge) : 1);
    }
    return Result{.columns = {{"weight", graph::Column(std::move(weights))}},
                  .facts = {{"trees", u64{forest.tree_count}}, {"total_weight", total}},
                  .pairs = std::move(pairs)};
  };
}

}  // namespace

Algorithm mst_row() {
  return {.name = "mst",
          .summary = "List the edges of the minimum spanning forest",
          .flags = {{"--maximum", "", "Find the heaviest forest instead"}},
          .weights = WeightUse::by_default,
          .subject = Subject::pairs,
          .prepare = prepare};
}

}  // namespace reprise::cli
