#include "graph/paths/weight_range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {
namespace {

constexpr f32 kGreatest = std::numeric_limits<f32>::max();
// For what rounding adds along a path.
constexpr f64 kMargin = 1024;

WeightRange find_range(const EdgeSet& edges) {
  WeightRange range;
  f32 least = kGreatest;
  f32 greatest = 0;
  f64 sum = 0;
  u64 count = 0;
  for (u64 index = 0; index < edges.weights.size(); ++index) {
    const f32 weight = edges.weights[index];
    greatest = std::max(greatest, std::abs(weight));
    if (weight > 0) {
      least = std::min(least, weight);
      sum += weight;
      ++count;
    } else if (weight < 0) {
      range.has_negative = true;
    } else if (!range.first_zero && edges.edges[index].source != edges.edges[index].target) {
      range.first_zero = index;
    }
  }
  range.may_overflow = kMargin * greatest * edges.node_count >= kGreatest;
  if (count == 0) return range;
  range.least_positive = least;
  range.mean_positive = static_cast<f32>(sum / static_cast<f64>(count));
  return range;
}

}  // namespace

WeightRange weight_range(const Run& run) {
  return *run.keep("range of weights", [&] { return find_range(edges_of(run.graph())); });
}

void refuse_path_length(const Run& run) {
  throw detail::bad_argument(run.name(), "the length of a shortest path", "between -3.4e38 and 3.4e38",
                             "one past that; scale the weights down", ErrorCode::too_large);
}

}  // namespace reprise::graph
