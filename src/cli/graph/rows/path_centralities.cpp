#include <reprise/graph/closeness.hpp>
#include <reprise/graph/edge_betweenness.hpp>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare_closeness(const Flags& flags) {
  const graph::ClosenessOptions given{
      .orientation = flags.has("--reverse") ? graph::Orientation::out : graph::Orientation::in,
      .wf_improved = !flags.has("--no-wf-improved")};
  return [given](const JobInput& input) {
    graph::ClosenessOptions options = given;
    options.weighted = input.is_weighted;
    return Result{
        .columns = {{"closeness", graph::Column(closeness(input.stream(), input.graph, options, input.run).vector())}},
        .order = Order::highest_first};
  };
}

Job prepare_betweenness(const Flags& flags, const std::string& column, decltype(&graph::betweenness) find) {
  static_cast<void>(flags.either("--samples", "--sample-from"));
  const graph::BetweennessOptions given{.samples = flags.whole("--samples", 1),
                                        .seed = flags.whole("--seed").value_or(0),
                                        .normalized = !flags.has("--unnormalized"),
                                        .endpoints = flags.has("--endpoints")};
  return [given, column, find, ids = flags.texts("--sample-from")](const JobInput& input) {
    graph::BetweennessOptions options = given;
    options.weighted = input.is_weighted;
    for (const std::string& id : ids) options.sources.push_back(input.node("--sample-from", id));
    graph::Betweenness result = find(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{column, graph::Column(std::move(result.scores).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"sources", u64{result.sources.size()}}}};
  };
}

std::vector<Flag> betweenness_flags() {
  return {{"--samples", "N", "Estimate from the paths that start at N random nodes (default: exact)"},
          {"--seed", "N", "The seed of the random choices (default: 0)"},
          {"--sample-from", "ID", "Estimate from the paths that start at this node; repeat it for several", true},
          {"--unnormalized", "", "Do not normalise the scores"}};
}

}  // namespace

Algorithm closeness_row() {
  return {.name = "closeness",
          .summary = "Score nodes by how near the others are",
          .flags = {{"--reverse", "", "Take the distances from each node, not those to it"},
                    {"--no-wf-improved", "", "Do not multiply by the share of the nodes that are in reach"}},
          .weights = WeightUse::on_request,
          .prepare = prepare_closeness};
}

Algorithm betweenness_row() {
  std::vector<Flag> flags = betweenness_flags();
  flags.push_back({"--endpoints", "", "Count a path for its two ends too"});
  return {.name = "betweenness",
          .summary = "Score nodes by the shortest paths that pass them",
          .flags = std::move(flags),
          .weights = WeightUse::on_request,
          .prepare = [](const Flags& given) { return prepare_betweenness(given, "betweenness", graph::betweenness); }};
}

Algorithm edge_betweenness_row() {
  return {.name = "edge-betweenness",
          .summary = "Score edges by the shortest paths that use them",
          .flags = betweenness_flags(),
          .weights = WeightUse::on_request,
          .subject = Subject::edges,
          .prepare = [](const Flags& given) {
            return prepare_betweenness(given, "edge_betweenness", graph::edge_betweenness);
          }};
}

}  // namespace reprise::cli
