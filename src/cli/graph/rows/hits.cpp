#include <reprise/graph/hits.hpp>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  graph::HitsOptions given;
  given.tolerance = flags.positive("--tolerance").value_or(given.tolerance);
  given.max_iterations = flags.whole("--max-iterations", 1).value_or(given.max_iterations);
  given.normalized = !flags.has("--unnormalized");
  given.weighted = !flags.has("--unweighted");
  return [given](const JobInput& input) {
    graph::Hits result = hits(input.stream(), input.graph, given, input.run);
    return Result{.columns = {{"hub", graph::Column(std::move(result.hubs).vector())},
                              {"authority", graph::Column(std::move(result.authorities).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"iterations", u64{result.iterations}}}};
  };
}

}  // namespace

Algorithm hits_row() {
  return {.name = "hits",
          .summary = "Score the nodes as hubs and as authorities",
          .flags = {{"--tolerance", "X", "Stop when the authorities change by less than this share (default: 1e-8)"},
                    {"--max-iterations", "N", "Give up after N iterations (default: 2000)"},
                    {"--unnormalized", "", "Do not scale the result"}},
          .weights = WeightUse::by_default,
          .prepare = prepare};
}

}  // namespace reprise::cli
