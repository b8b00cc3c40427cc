#include <reprise/graph/katz.hpp>

#include <limits>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  constexpr f64 kMost = std::numeric_limits<f32>::max();
  graph::KatzOptions given;
  given.alpha = flags.number("--alpha", -kMost, kMost, "a finite number").value_or(given.alpha);
  given.beta = flags.number("--beta", -kMost, kMost, "a finite number").value_or(given.beta);
  given.tolerance = flags.positive("--tolerance").value_or(given.tolerance);
  given.max_iterations = flags.whole("--max-iterations", 1).value_or(given.max_iterations);
  given.normalized = !flags.has("--unnormalized");
  return [given](const JobInput& input) {
    graph::KatzOptions options = given;
    options.weighted = input.is_weighted;
    graph::Katz result = katz(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{"katz", graph::Column(std::move(result.centralities).vector())}},
                  .order = Order::highest_first,
                  .facts = {{"iterations", u64{result.iterations}}}};
  };
}

}  // namespace

Algorithm katz_row() {
  return {.name = "katz",
          .summary = "Score each node by the walks that reach it",
          .flags = {{"--alpha", "X", "What each further edge multiplies a walk's worth by (default: 0.1)"},
                    {"--beta", "X", "What each node has for itself (default: 1)"},
                    {"--tolerance", "X", "Stop when the scores change by less on average (default: 1e-6)"},
                    {"--max-iterations", "N", "Give up after N iterations (default: 1000)"},
                    {"--unnormalized", "", "Do not scale the result"}},
          .weights = WeightUse::on_request,
          .prepare = prepare};
}

}  // namespace reprise::cli
