#include <reprise/graph/pagerank.hpp>

#include "cli/graph/cluster.hpp"
#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  graph::PageRankOptions given;
  given.damping = flags.number("--damping", 0, 1, "a number from 0 to 1").value_or(given.damping);
  given.tolerance = flags.positive("--tolerance").value_or(given.tolerance);
  given.max_iterations = flags.whole("--max-iterations", 1).value_or(given.max_iterations);
  given.iterations = flags.whole("--iterations");
  return [given, favourites = flags.texts("--personalize")](const JobInput& input) {
    graph::PageRankOptions options = given;
    options.weighted = input.is_weighted;
    if (!favourites.empty()) options.personalization.resize(input.graph.node_count());
    for (const std::string& id : favourites) options.personalization[input.node("--personalize", id)] = 1;
    graph::PageRank result = input.cluster != nullptr ? input.cluster->pagerank(options)
                                                      : pagerank(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{"pagerank", graph::Column(std::move(result.ranks).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"iterations", u64{result.iterations}}}};
  };
}

}  // namespace

Algorithm pagerank_row() {
  return {.name = "pagerank",
          .summary = "Rank the nodes of a graph",
          .flags = {{"--damping", "X", "The chance of following an edge (default: 0.85)"},
                    {"--tolerance", "X", "Stop when all ranks together change by less (default: 1e-6)"},
                    {"--max-iterations", "N", "Give up after N iterations (default: 1500)"},
                    {"--iterations", "N", "Run exactly N iterations, whatever the tolerance"},
                    {"--personalize", "ID", "Jump only to this node; repeat it for several", true}},
          .weights = WeightUse::on_request,
          .can_distribute = true,
          .prepare = prepare};
}

}  // namespace reprise::cli
