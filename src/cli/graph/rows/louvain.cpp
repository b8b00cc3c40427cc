#include <reprise/graph/louvain.hpp>

#include <limits>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  const auto not_negative = [&](const std::string& name) {
    return flags.number(name, 0, std::numeric_limits<f32>::max(), "a finite number that is not negative");
  };
  graph::LouvainOptions given;
  given.resolution = not_negative("--resolution").value_or(given.resolution);
  given.threshold = not_negative("--threshold").value_or(given.threshold);
  given.max_levels = flags.whole("--max-levels", 1);
  given.seed = flags.whole("--seed").value_or(0);
  return [given](const JobInput& input) {
    graph::LouvainOptions options = given;
    options.weighted = input.is_weighted;
    graph::Louvain result = louvain(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{"community", graph::Column(std::move(result.communities).vector())}},
                  .facts = {{"communities", u64{result.community_count}},
                            {"modularity", result.modularity},
                            {"levels", u64{result.levels}}}};
  };
}

}  // namespace

Algorithm louvain_row() {
  return {.name = "louvain",
          .summary = "Find communities of high modularity",
          .flags = {{"--resolution", "X", "Above 1 for smaller communities, below 1 for larger (default: 1)"},
                    {"--threshold", "X", "Stop after a level that gains no more modularity (default: 1e-7)"},
                    {"--max-levels", "N", "Stop after N levels at the latest"},
                    {"--seed", "N", "Decides the order in which nodes move (default: 0)"}},
          .weights = WeightUse::by_default,
          .prepare = prepare};
}

}  // namespace reprise::cli
