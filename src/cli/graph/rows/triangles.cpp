#include <reprise/graph/triangles.hpp>

#include <vector>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Result count(const JobInput& input) {
  const graph::Triangles found = triangles(input.stream(), input.graph, input.run);
  return {.columns = {{"triangles", graph::Column(std::vector<i64>(found.counts.begin(), found.counts.end()))}},
          .order = Order::highest_first,
          .facts = {{"triangles", found.total}}};
}

}  // namespace

Algorithm triangles_row() {
  return {.name = "triangles",
          .summary = "Count the triangles at each node, whatever the edges' directions",
          .prepare = [](const Flags&) { return Job(count); }};
}

}  // namespace reprise::cli
