#include <reprise/graph/degree.hpp>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  graph::DegreeOptions options;
  if (const std::optional<bool> is_in = flags.either("--in", "--out")) {
    options.orientation = *is_in ? graph::Orientation::in : graph::Orientation::out;
  }
  return [options](const JobInput& input) {
    const graph::Column degrees =
        input.is_weighted ? graph::Column(weighted_degree(input.stream(), input.graph, options, input.run).vector())
                          : graph::Column(degree(input.stream(), input.graph, options, input.run).vector());
    return Result{.columns = {{"degree", degrees}}, .order = Order::highest_first};
  };
}

}  // namespace

Algorithm degree_row() {
  return {.name = "degree",
          .summary = "Count the edges at each node",
          .flags = {{"--in", "", "Count only the edges that reach a node"},
                    {"--out", "", "Count only the edges that leave a node"}},
          .weights = WeightUse::on_request,
          .prepare = prepare};
}

}  // namespace reprise::cli
