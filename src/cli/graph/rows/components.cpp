#include <reprise/graph/components.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "cli/graph/cluster.hpp"
#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

u64 largest_size(const std::vector<u32>& labels) {
  std::vector<u32> sizes(labels.size());
  u32 largest = 0;
  for (const u32 label : labels) largest = std::max(largest, ++sizes[label]);
  return largest;
}

Job prepare(const Flags& flags) {
  return [strong = flags.has("--strong")](const JobInput& input) {
    graph::Components found = input.cluster != nullptr
                                  ? input.cluster->components({.strong = strong})
                                  : components(input.stream(), input.graph, {.strong = strong}, input.run);
    const u64 largest = largest_size(found.labels);
    return Result{.columns = {{"component", graph::Column(std::move(found.labels).vector()), true}},
                  .facts = {{"components", u64{found.count}}, {"largest_size", largest}}};
  };
}

}  // namespace

Algorithm components_row() {
  return {.name = "components",
          .summary = "Find the connected components, each named by its first node",
          .flags = {{"--strong", "", "Nodes of a component must reach each other along the edges' directions"}},
          .can_distribute = true,
          .prepare = prepare};
}

}  // namespace reprise::cli
