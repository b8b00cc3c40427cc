// Items past the threshold wait in no list. Each block of 32 items has a lower bound of the distances of those that
// wait in it, and a *refill* looks into the blocks whose bound the threshold has passed.
//
// No one width suits a graph with hubs: its core lies within a few light edges, and its rim is as deep as the heaviest.
// So the width follows the arcs that a bucket queues after its refill, which are all that it can waste.

#include "graph/paths/bucket_search.hpp"

#include <algorithm>
#include <limits>

#include "graph/kernel_for.hpp"
#include "graph/paths/distance_bits.hpp"
#include "graph/paths/frontier.hpp"

namespace reprise::graph {
namespace {

constexpr u32 kLeastWaiting = kFrontierCounters;
constexpr u32 kCounters = kFrontierCounters + 1;
constexpr f32 kGreatestWidth = 1e37F;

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

Val<u32> threshold_above(const Val<u32>& floor, const Val<f32>& width) {
  return min(max(bit_cast<u32>(bit_cast<f32>(floor) + width), floor + 1), kInfiniteBits);
}

struct Step {
  void operator()(const Workers& workers, FrontierWriter& writer, const Val<BucketState>& now) const {
    if_(
        now.get(&BucketState::is_refilling) != 0, [&] { refill(workers, writer, now); },
        [&] { relax(workers, writer, now); });
    writer.flush();
  }

  void wait(const Val<u32>& item, const Val<u32>& distance) const {
    const Val<u32> block = item / kItemsPerWord;
    if_(distance < atomic_load(block_bounds[block]), [&] { atomic_min(block_bounds[block], distance); });
  }

  void relax(const Workers& workers, FrontierWriter& writer, const Val<BucketState>& now) const {
    const Val<u32> threshold = now.get(&BucketState::threshold);
    const Val<u32> step = now.get(&BucketState::step);
    const auto improve = [&](const Val<u32>& target, const Val<u32>& distance) {
      atomic_min(distances[target], distance);
      if_(
          distance < threshold,
          [&] { if_(atomic_exchange(last_queued[target], step) != step, [&] { writer.add(target); }); },
          [&] { wait(target, distance); });
    };
    workers.share_out(now.get(&BucketState::begin), now.get(&BucketState::end), layout.get(&SearchLayout::lane_bits),
                      [&](Val<u32> position, Val<bool> is_own) {
                        const PieceArcs arcs(layout, offsets, queue.load_wide(position), is_own);
                        const Val<u32> own = atomic_load(distances[arcs.item]);
                        const auto follow = [&](Val<u32> arc) {
                          const Val<u32> target = arcs.slot_start + neighbours[arc];
                          const Val<u32> distance = extend(own, weights[arc], rules.get(&BucketRules::least_step));
                          if_(distance < atomic_load(distances[target]), [&] { improve(target, distance); });
                        };
                        // The bucket may have narrowed since the item was queued.
                        if_(own < threshold, [&] { arcs.for_each(workers, follow); }, [&] { wait(arcs.item, own); });
                        writer.make_room();
                      });
  }

  void refill(const Workers& workers, FrontierWriter& writer, const Val<BucketState>& now) const {
    const Val<u32> threshold = now.get(&BucketState::threshold);
    Var<u32> least(kInfiniteBits);
    workers.share_out(constant(0U), block_bounds.size(), constant(0U), [&](Val<u32> block, Val<bool> is_own) {
      Var<u32> bound(kInfiniteBits);
      if_(is_own, [&] { bound = block_bounds[block]; });
      const Val<bool> is_due = bound < threshold;
      if_(workers.any(is_due), [&] {
        const Val<u32> floor = max(now.get(&BucketState::floor), bound);
        Var<u32> due(0);
        if_(is_due, [&] {
          bound = kInfiniteBits;
          unroll(kItemsPerWord / 4, [&](u32 part) {
            const auto four = distances.load_wide<4>(block * kItemsPerWord + constant(part * 4));
            unroll(4, [&](u32 at) {
              const Val<u32> distance = four[constant(at)];
              due |= select((distance >= floor) & (distance < threshold), constant(1U << (part * 4 + at)), 0U);
              bound = min(bound, select(distance >= threshold, distance, kInfiniteBits));
            });
          });
          block_bounds[block] = bound;
        });
        while_([&] { return workers.any(due != 0); },
               [&] {
                 for_(0, min(cast<u32>(popcount(due)), kMostFoundByLane), [&] {
                   writer.add(block * kItemsPerWord + cast<u32>(count_trailing_zeros(due)));
                   due &= due - 1;
                 });
                 writer.make_room();
               });
      });
      least = min(least, bound);
    });
    if (!workers.is_serial()) least = subgroup_reduce(least, Combine::min);
    if_(
        subgroup_lane() == 0 && [&] { return least < atomic_load(counters[kLeastWaiting]); },
        [&] { atomic_min(counters[kLeastWaiting], least); });
  }

  Val<SearchLayout> layout;
  Val<BucketRules> rules;
  Span<const u32> offsets;
  Span<const u32> neighbours;
  Span<const f32> weights;
  Span<u32> counters;
  Span<Piece> queue;
  Span<u32> distances;
  Span<u32> block_bounds;
  Span<u32> last_queued;
};

void reset_counters(const Span<u32>& counters, const Val<u32>& queue_begin) {
  counters[kQueueEnd] = queue_begin;
  counters[kQueuedArcs] = 0;
  counters[kLeastWaiting] = kInfiniteBits;
}

// The sources are what a first refill found.
void seed(const Workers& workers, Val<SearchLayout> layout, Val<BucketRules> rules, Span<const u32> sources,
          Span<const u32> offsets, Span<BucketState> state, Span<u32> counters, Span<Piece> queue,
          Span<u32> distances) {
  if_(local_id() == 0, [&] {
    const Val<f32> width = rules.get(&BucketRules::first_width);
    state[0] = constant(BucketState{.is_refilling = 1})
                   .with(&BucketState::width, width)
                   .with(&BucketState::threshold, threshold_above(constant(0U), width));
    reset_counters(counters, layout.get(&SearchLayout::most_pieces));
  });
  FrontierWriter writer(workers, layout, {offsets, offsets}, queue, counters);
  queue_sources(workers, layout, sources, writer, [&](const Val<u32>& item) { distances[item] = 0; });
}

void take_step(const Workers& workers, Val<SearchLayout> layout, Val<BucketRules> rules, Span<const BucketState> state,
               Span<const u32> offsets, Span<const u32> neighbours, Span<const f32> weights, Span<u32> counters,
               Span<Piece> queue, Span<u32> distances, Span<u32> block_bounds, Span<u32> last_queued) {
  const Val<BucketState> now = state[0];
  const Val<u32> pieces = now.get(&BucketState::end) - now.get(&BucketState::begin);
  if_(select(now.get(&BucketState::is_refilling) != 0, workers.has_share(block_bounds.size(), constant(0U)),
             workers.has_share(pieces, layout.get(&SearchLayout::lane_bits))),
      [&] {
        FrontierWriter writer(workers, layout, {offsets, offsets}, queue, counters);
        const Step step{layout,   rules, offsets,   neighbours,   weights,
                        counters, queue, distances, block_bounds, last_queued};
        step(workers, writer, now);
      });
}

// Chooses the next step from what the last one queued. At the end the floor is infinite.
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

// Makes what the last step queued the frontier, and takes narrow steps itself.
void advance(const Workers& workers, Val<SearchLayout> layout, Val<BucketRules> rules, Span<BucketState> state,
             Span<const u32> offsets, Span<const u32> neighbours, Span<const f32> weights, Span<u32> counters,
             Span<Piece> queue, Span<u32> distances, Span<u32> block_bounds, Span<u32> last_queued, Span<u32> flag) {
  Var<BucketState> now = state[0].load();
  const Shared<u32> own_counters(kCounters);
  if_(local_id() == 0, [&] { unroll(kCounters, [&](Val<u32> at) { own_counters[at] = counters[at]; }); });
  FrontierWriter writer(workers, layout, {offsets, offsets}, queue, own_counters);
  const Step step{layout,       rules, offsets,   neighbours,   weights,
                  own_counters, queue, distances, block_bounds, last_queued};
  const Val<u32> half = layout.get(&SearchLayout::most_pieces);

  for_(0, kMostNarrowSteps + 1, [&](Val<u32> taken) {
    const Val<u32> number = now.get(&BucketState::step) + 1;
    const Val<u32> begin = number % 2 * half;
    const Val<u32> end = own_counters[kQueueEnd];
    const Val<u32> arcs = own_counters[kQueuedArcs];
    now.get(&BucketState::step) = number;
    now.get(&BucketState::begin) = begin;
    now.get(&BucketState::end) = end;
    steer(now, rules, arcs, own_counters[kLeastWaiting]);
    workers.sync();
    if_(local_id() == 0, [&] { reset_counters(own_counters, half - begin); });
    workers.sync();
    const Val<bool> is_cheap =
        select(now.get(&BucketState::is_refilling) != 0,
               block_bounds.size() <= layout.get(&SearchLayout::narrow_work) / 8, is_narrow(layout, end - begin, arcs));
    if_((now.get(&BucketState::floor) == kInfiniteBits) | (taken == kMostNarrowSteps) | !is_cheap, [&] { break_(); });
    step(workers, writer, now.load());
  });

  if_(local_id() == 0, [&] {
    state[0] = now.load();
    unroll(kCounters, [&](Val<u32> at) { counters[at] = own_counters[at]; });
    flag[0] = cast<u32>(now.get(&BucketState::floor) != kInfiniteBits);
  });
}

void find_farthest(Span<const u32> distances, Span<u32> is_found) {
  if_(distances[global_id()] == kFarthestBits, [&] { is_found[0] = 1; });
}

BucketRules rules_for(const SearchShape& shape, const WeightRange& weights, u32 least_step) {
  const f32 arcs_per_item = static_cast<f32>(shape.layout.arc_count) / static_cast<f32>(shape.layout.item_count);
  const f32 least_width = std::clamp(weights.least_positive, std::numeric_limits<f32>::min(), kGreatestWidth);
  return {.least_step = least_step,
          .cheap_arcs = shape.cheap_arcs,
          .least_width = least_width,
          .first_width = std::clamp(weights.mean_positive / (arcs_per_item + 1), least_width, kGreatestWidth)};
}

}  // namespace

BucketSearch::BucketSearch(const Run& run, const SearchShape& shape, const DeviceCsr& arcs,
                           const Buffer<const u32>& sources, const Options& options)
    : run_(run), weights_(weight_range(run)), distances_(run.stream().alloc<u32>(shape.padded_items())) {
  const Stream& stream = run.stream();
  const BucketRules rules = rules_for(shape, weights_, options.least_step);
  const Buffer<u32> distances = distances_;
  const Buffer<BucketState> state = stream.alloc<BucketState>(1);
  const Buffer<u32> counters = stream.alloc<u32>(kCounters);
  const Buffer<u32> flag = stream.alloc<u32>(1);
  const Buffer<Piece> queue = stream.alloc<Piece>(u64{2} * shape.layout.most_pieces);
  const Buffer<u32> block_bounds = stream.alloc<u32>(shape.words());
  const Buffer<u32> last_queued = stream.alloc<u32>(shape.layout.item_count);

  const auto go_on = [=](const Stream& s) {
    s.launch(kernel_for<advance>("buckets_advance", shape), groups(1), shape.layout, rules, state, arcs.offsets,
             arcs.neighbours, arcs.weights, counters, queue, distances, block_bounds, last_queued, flag);
  };
  const auto start = [=](const Stream& s) {
    s.fill(distances, kInfiniteBits);
    s.fill(block_bounds, kInfiniteBits);
    s.fill(last_queued, 0U);
    s.launch(kernel_for<seed>("buckets_seed", shape), groups(1), shape.layout, rules, sources, arcs.offsets, state,
             counters, queue, distances);
    go_on(s);
  };
  const auto turn = [=](const Stream& s) {
    s.launch(kernel_for<take_step>("buckets_step", shape), groups(shape.groups), shape.layout, rules, state,
             arcs.offsets, arcs.neighbours, arcs.weights, counters, queue, distances, block_bounds, last_queued);
    go_on(s);
  };
  loop_.emplace(
      run,
      LoopOptions{
          .max_turns = std::numeric_limits<u32>::max(), .flag = flag, .reports_progress = options.reports_progress},
      start, turn);
}

void BucketSearch::run() const {
  loop_->run();
  if (!weights_.may_overflow) return;
  const Stream& stream = run_.stream();
  const Buffer<u32> is_found = stream.upload({0U});
  stream.launch(kernel_for<find_farthest>("buckets_find_farthest"), threads(distances_.size()), distances_, is_found);
  if (stream.read_value(is_found) != 0) refuse_path_length(run_);
}

}  // namespace reprise::graph
