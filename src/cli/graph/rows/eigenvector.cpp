#include <reprise/graph/eigenvector.hpp>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  graph::EigenvectorOptions given;
  given.tolerance = flags.positive("--tolerance").value_or(given.tolerance);
  given.max_iterations = flags.whole("--max-iterations", 1).value_or(given.max_iterations);
  return [given](const JobInput& input) {
    graph::EigenvectorOptions options = given;
    options.weighted = input.is_weighted;
    graph::Eigenvector result = eigenvector(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{"eigenvector", graph::Column(std::move(result.centralities).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"iterations", u64{result.iterations}}}};
  };
}

}  // namespace

Algorithm eigenvector_row() {
  return {.name = "eigenvector",
          .summary = "Score each node by the scores of those that point to it",
          .flags = {{"--tolerance", "X", "Stop when the scores change by less on average (default: 1e-6)"},
                    {"--max-iterations", "N", "Give up after N iterations (default: 100)"}},
          .weights = WeightUse::on_request,
          .prepare = prepare};
}

}  // namespace reprise::cli
