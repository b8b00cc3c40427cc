#include <reprise/graph/kcore.hpp>

#include <utility>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

Result peel(const JobInput& input) {
  graph::Kcore found = kcore(input.stream(), input.graph, input.run);
  return {.columns = {{"kcore", graph::Column(std::move(found.numbers).vector())}},
          .order = Order::highest_first,
          .facts = {{"degeneracy", u64{found.degeneracy}}}};
}

}  // namespace

Algorithm kcore_row() {
  return {.name = "kcore", .summary = "Find the deepest k-core that each node is in", .prepare = [](const Flags&) {
            return Job(peel);
          }};
}

}  // namespace reprise::cli
