#include <reprise/graph/clustering.hpp>

#include <utility>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  const auto definition =
      static_cast<graph::ClusteringDefinition>(flags.choice("--definition", {"networkx", "graphalytics"}).value_or(0));
  return [definition](const JobInput& input) {
    graph::Clustering found =
        clustering(input.stream(), input.graph, {.definition = definition, .weighted = input.is_weighted}, input.run);
    return Result{.columns = {{"clustering", graph::Column(std::move(found.coefficients).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"average", found.average}}};
  };
}

}  // namespace

Algorithm clustering_row() {
  return {.name = "clustering",
          .summary = "Find how closely each node's neighbours are linked to each other",
          .flags = {{"--definition", "NAME", "For a directed graph: networkx (the default) or graphalytics"}},
          .weights = WeightUse::on_request,
          .prepare = prepare};
}

}  // namespace reprise::cli
