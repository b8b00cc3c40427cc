#pragma once

// Where the buckets of a `BucketSearch` end. No one width suits a graph with hubs: its core lies within a few light
// edges, and its rim is as deep as the heaviest. So the width follows the arcs that a bucket queues after its refill,
// which are all that it can waste.

#include <reprise/kernel.hpp>

#include "graph/paths/search_shape.hpp"
#include "graph/paths/weight_range.hpp"

namespace reprise::graph {

struct BucketRules {
  u32 least_step;
  u32 cheap_arcs;
  /// A narrower bucket would waste no less.
  f32 least_width;
  f32 first_width;
};

struct BucketState {
  /// The frontier lies in the half of the queue that the parity of `step` names.
  u32 step;
  u32 begin;
  u32 end;
  u32 is_refilling;
  /// No distance that is still to be relaxed was less than `floor` when this bucket began.
  u32 floor;
  u32 threshold;
  f32 width;
  /// The arcs that the bucket's refill queued, and those since then or since it last narrowed.
  u32 refilled_arcs;
  u32 later_arcs;
  u32 has_narrowed;
};

BucketRules rules_for(const SearchShape& shape, const WeightRange& weights, u32 least_step);

/// As after a refill that queued the sources.
Val<BucketState> first_bucket(const Val<BucketRules>& rules);

/// Chooses the next step for a frontier of so many `arcs`. After a refill, `least_waiting` is a lower bound of the
/// distances that still wait. At the end the floor is infinite.
void steer(Var<BucketState>& state, const Val<BucketRules>& rules, const Val<u32>& arcs, const Val<u32>& least_waiting);

}  // namespace reprise::graph
