#include <reprise/graph/label_propagation.hpp>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Job prepare(const Flags& flags) {
  graph::LabelPropagationOptions options;
  options.max_iterations = flags.whole("--max-iterations", 1).value_or(options.max_iterations);
  options.iterations = flags.whole("--iterations");
  return [options](const JobInput& input) {
    graph::LabelPropagation result = label_propagation(input.stream(), input.graph, options, input.run);
    return Result{.columns = {{"label", graph::Column(std::move(result.labels).vector()), true}},
                  .facts = {{"communities", u64{result.community_count}}, {"iterations", u64{result.iterations}}}};
  };
}

}  // namespace

Algorithm label_propagation_row() {
  return {.name = "label-propagation",
          .summary = "Find communities by letting each node take its neighbours' commonest label",
          .flags = {{"--max-iterations", "N", "Give up after N iterations (default: 1000)"},
                    {"--iterations", "N",
                     "Run exactly N iterations of Graphalytics' CDLP, in which all nodes change at once"}},
          .prepare = prepare};
}

}  // namespace reprise::cli
