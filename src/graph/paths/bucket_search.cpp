// Items past the threshold wait in no list. Each block of 32 items has a lower bound of the distances of those that
// wait in it, and a *refill* looks into the blocks whose bound the threshold has passed.

#include "graph/paths/bucket_search.hpp"

#include <limits>

#include "graph/kernel_for.hpp"
#include "graph/paths/bucket_widths.hpp"
#include "graph/paths/distance_bits.hpp"
#include "graph/paths/frontier.hpp"

namespace reprise::graph {
namespace {

constexpr u32 kLeastWaiting = kFrontierCounters;
constexpr u32 kCounters = kFrontierCounters + 1;

struct Step {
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
    const Val<u32> lane_bits = layout.get(&SearchLayout::lane_bits);
    workers.share_out(now.get(&BucketState::begin), now.get(&BucketState::end), lane_bits, [&](const Share& share) {
      const PieceArcs arcs(layout, offsets, queue, share);
      const Val<u32> own = atomic_load(distances[arcs.item]);
      const auto follow = [&](Val<u32> arc) {
        const Val<u32> target = arcs.slot_start + neighbours[arc];
        const Val<u32> distance = extend(own, weights[arc], rules.get(&BucketRules::least_step));
        if_(distance < atomic_load(distances[target]), [&] { improve(target, distance); });
      };
      // The bucket may have narrowed since the item was queued.
      if_(own < threshold, [&] { arcs.for_each(workers, follow); }, [&] { wait(arcs.item, own); });
      writer.end_round(share.is_last);
    });
  }

  // Gives a bit for each of the block's items that is due, and raises its bound past them.
  [[nodiscard]] Val<u32> open_block(const Val<u32>& block, const Val<BucketState>& now, Var<u32>& bound) const {
    const Val<u32> floor = max(now.get(&BucketState::floor), bound);
    const Val<u32> threshold = now.get(&BucketState::threshold);
    Var<u32> due(0);
    bound = kInfiniteBits;
    for_(0, kItemsPerWord, 4, [&](Val<u32> first) {
      const auto four = distances.load_wide<4>(block * kItemsPerWord + first);
      unroll(4, [&](Val<u32> at) {
        const Val<u32> distance = four[at];
        due |= cast<u32>((distance >= floor) & (distance < threshold)) << (first + at);
        bound = min(bound, select(distance >= threshold, distance, kInfiniteBits));
      });
    });
    block_bounds[block] = bound;
    return due.load();
  }

  void refill(const Workers& workers, FrontierWriter& writer, const Val<BucketState>& now) const {
    Var<u32> least(kInfiniteBits);
    workers.share_out(constant(0U), block_bounds.size(), constant(0U), [&](const Share& share) {
      const Val<u32> block = share.position;
      Var<u32> due(0);
      if_(share.is_own, [&] {
        Var<u32> bound = block_bounds[block].load();
        if_(bound < now.get(&BucketState::threshold), [&] { due = open_block(block, now, bound); });
        least = min(least, bound);
      });
      for_(0, kItemsPerWord / kMostFoundByLane, [&] {
        for_(0, min(cast<u32>(popcount(due)), kMostFoundByLane), [&] {
          writer.add(block * kItemsPerWord + cast<u32>(count_trailing_zeros(due)));
          due &= due - 1;
        });
        const Val<bool> is_done = !workers.any(due != 0);
        writer.end_round(share.is_last & is_done);
        if_(is_done, [&] { break_(); });
      });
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

void seed(const Workers& workers, Val<SearchLayout> layout, Val<BucketRules> rules, Span<const u32> sources,
          Span<const u32> offsets, Span<BucketState> state, Span<u32> counters, Span<Piece> queue, Span<u32> distances,
          Span<u32> flag) {
  if_(local_id() == 0, [&] {
    state[0] = first_bucket(rules);
    flag[0] = 1;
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
        if_(
            now.get(&BucketState::is_refilling) != 0, [&] { step.refill(workers, writer, now); },
            [&] { step.relax(workers, writer, now); });
      });
}

// Makes what the last step queued the frontier, and relaxes narrow ones itself.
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
    if_((begin == end) | (taken == kMostNarrowSteps) | !is_narrow(layout, end - begin, arcs), [&] { break_(); });
    step.relax(workers, writer, now.load());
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

  const auto start = [=](const Stream& s) {
    s.fill(distances, kInfiniteBits);
    s.fill(block_bounds, kInfiniteBits);
    s.fill(last_queued, 0U);
    s.launch(kernel_for<seed>("buckets_seed", shape), groups(1), shape.layout, rules, sources, arcs.offsets, state,
             counters, queue, distances, flag);
  };
  const auto turn = [=](const Stream& s) {
    s.launch(kernel_for<advance>("buckets_advance", shape), groups(1), shape.layout, rules, state, arcs.offsets,
             arcs.neighbours, arcs.weights, counters, queue, distances, block_bounds, last_queued, flag);
    s.launch(kernel_for<take_step>("buckets_step", shape), groups(shape.groups), shape.layout, rules, state,
             arcs.offsets, arcs.neighbours, arcs.weights, counters, queue, distances, block_bounds, last_queued);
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
