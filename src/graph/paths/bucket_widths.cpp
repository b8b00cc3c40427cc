#include "graph/paths/bucket_widths.hpp"

#include <algorithm>
#include <limits>

#include "graph/paths/distance_bits.hpp"

namespace reprise::graph {
namespace {

constexpr f32 kGreatestWidth = 1e37F;

Val<u32> threshold_above(const Val<u32>& floor, const Val<f32>& width) {
  return min(max(bit_cast<u32>(bit_cast<f32>(floor) + width), floor + 1), kInfiniteBits);
}

}  // namespace

BucketRules rules_for(const SearchShape& shape, const WeightRange& weights, u32 least_step) {
  const f32 arcs_per_item = static_cast<f32>(shape.layout.arc_count) / static_cast<f32>(shape.layout.item_count);
  const f32 least_width = std::clamp(weights.least_positive, std::numeric_limits<f32>::min(), kGreatestWidth);
  return {.least_step = least_step,
          .cheap_arcs = shape.cheap_arcs,
          .least_width = least_width,
          .first_width = std::clamp(weights.mean_positive / (arcs_per_item + 1), least_width, kGreatestWidth)};
}

Val<BucketState> first_bucket(const Val<BucketRules>& rules) {
  const Val<f32> width = rules.get(&BucketRules::first_width);
  return constant(BucketState{.is_refilling = 1})
      .with(&BucketState::width, width)
      .with(&BucketState::threshold, threshold_above(constant(0U), width));
}

void steer(Var<BucketState>& state, const Val<BucketRules>& rules, const Val<u32>& arcs,
           const Val<u32>& least_waiting) {
  const Val<BucketState> last = state.load();
  const Val<u32> cheap_arcs = rules.get(&BucketRules::cheap_arcs);
  const Val<bool> was_refill = last.get(&BucketState::is_refilling) != 0;
  const Val<f32> width = last.get(&BucketState::width);
  const Val<u32> later_arcs = min(last.get(&BucketState::later_arcs), cheap_arcs) + min(arcs, cheap_arcs);
  const auto set_bucket = [&](const Val<u32>& floor, const Val<f32>& new_width) {
    state.get(&BucketState::floor) = floor;
    state.get(&BucketState::width) = new_width;
    state.get(&BucketState::threshold) = threshold_above(floor, new_width);
    state.get(&BucketState::later_arcs) = 0;
  };
  const auto go_on = [&] {
    state.get(&BucketState::is_refilling) = 0;
    state.get(&BucketState::later_arcs) = select(was_refill, 0U, later_arcs);
    if_(was_refill, [&] { state.get(&BucketState::refilled_arcs) = arcs; });
    if_((!was_refill) & (later_arcs >= cheap_arcs) & (width > rules.get(&BucketRules::least_width)), [&] {
      set_bucket(last.get(&BucketState::floor), max(width * 0.25F, rules.get(&BucketRules::least_width)));
      state.get(&BucketState::has_narrowed) = 1;
    });
  };
  const auto next_bucket = [&] {
    const Val<bool> widens = (!was_refill) & (last.get(&BucketState::has_narrowed) == 0) &
                             (later_arcs < cheap_arcs / 4) & (last.get(&BucketState::refilled_arcs) / 8 < cheap_arcs);
    // After a refill that found nothing, the bounds tell how far the gap goes.
    set_bucket(select(was_refill, least_waiting, last.get(&BucketState::threshold)),
               select(widens, min(width * 2, kGreatestWidth), width));
    state.get(&BucketState::is_refilling) = 1;
    state.get(&BucketState::has_narrowed) = 0;
  };
  if_(last.get(&BucketState::begin) < last.get(&BucketState::end), go_on, next_bucket);
}

}  // namespace reprise::graph
