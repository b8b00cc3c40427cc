#pragma once

#include "graph/run/run.hpp"

namespace reprise::graph {

/// What searches need to know of a graph's weights.
struct WeightRange {
  /// These two are 1 if no weight is positive.
  f32 least_positive = 1;
  f32 mean_positive = 1;
  /// Whether a path could be too long for an `f32`.
  bool may_overflow = false;
  bool has_negative = false;
  /// The first edge of weight zero that is no self-loop.
  std::optional<u64> first_zero = {};
};

/// Found once for a snapshot.
WeightRange weight_range(const Run& run);

/// Throws `too_large`.
[[noreturn]] void refuse_path_length(const Run& run);

}  // namespace reprise::graph
