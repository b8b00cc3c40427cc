#include "graph/paths/level_search.hpp"

#include <reprise/error.hpp>

#include <limits>

#include "graph/paths/distance_bits.hpp"
#include "graph/paths/pull_step.hpp"

namespace reprise::graph {
namespace {

// A pull costs about as much as pushing along this many times fewer arcs than are left. On an H100 anything from 5 to
// 50 is within 4%. A CPU pays more for the atomic updates of a push.
constexpr u32 kPullSaving = 15;
constexpr u32 kSerialPullSaving = 50;
// With no more arcs a node than this, as in a grid or a road map, a pull would hardly ever be chosen.
constexpr u64 kMostArcsWithoutPull = 4;

struct TightRule {
  u32 least_step;
  /// Zero, or what each arc adds to its item's count. The arc that finds `trigger` there takes the item.
  u32 change;
  u32 trigger;
};

TightRule rule_of(const std::optional<TightArcs>& tight) {
  if (!tight) return {};
  if (tight->arrival == Arrival::last) return {tight->least_step, ~0U, 1};
  return {tight->least_step, u32{tight->arrival == Arrival::first_and_count}, 0};
}

template <bool IsTight>
struct Push {
  void operator()(const Workers& workers, FrontierWriter& writer, const Val<u32>& begin, const Val<u32>& end,
                  const Val<u32>& depth) const {
    workers.share_out(begin, end, layout.get(&SearchLayout::lane_bits), [&](const Share& share) {
      const PieceArcs arcs(layout, offsets, queue, share);
      const auto in_window = [&](const Val<u32>& arc) {
        return min(max(arc, first_arc) - first_arc, neighbours.size());
      };
      arcs.for_each(workers, in_window(arcs.begin), in_window(arcs.end), [&](Val<u32> arc) {
        const Val<u32> target = arcs.slot_start + neighbours[arc];
        if constexpr (IsTight) {
          follow_if_tight(writer, arcs, arc, target, depth);
        } else {
          reach(writer, arcs.node, target, depth);
        }
      });
      writer.end_round(share.is_last);
    });
  }

  void follow_if_tight(FrontierWriter& writer, const PieceArcs& arcs, const Val<u32>& arc, const Val<u32>& target,
                       const Val<u32>& depth) const {
    const Val<u32> change = rule.get(&TightRule::change);
    const auto count = [&] {
      if_(atomic_add(depths[target], change) == rule.get(&TightRule::trigger), [&] { writer.add(target); });
    };
    if_(extend(distances[arcs.item], weights[arc], rule.get(&TightRule::least_step)) == distances[target],
        [&] { if_(change == 0, [&] { reach(writer, arcs.node, target, depth); }, count); });
  }

  // Most arcs change nothing, which a load finds out for less than an atomic update would.
  void reach(FrontierWriter& writer, const Val<u32>& parent, const Val<u32>& target, const Val<u32>& depth) const {
    const Val<u32> known = atomic_load(depths[target]);
    if_(known >= depth, [&] {
      if_(
          known == kNone && [&] { return atomic_exchange(depths[target], depth) == kNone; },
          [&] { writer.add(target); });
      if_(
          parents.size() > 0 && [&] { return known == kNone || [&] { return parent < atomic_load(parents[target]); }; },
          [&] { atomic_min(parents[target], parent); });
    });
  }

  Val<SearchLayout> layout;
  Span<const u32> offsets;
  Val<u32> first_arc;
  Span<const u32> neighbours;
  Val<TightRule> rule;
  Span<const f32> weights;
  Span<const u32> distances;
  Span<Piece> queue;
  Span<u32> depths;
  Span<u32> parents;
};

void seed(const Workers& workers, Val<SearchLayout> layout, Span<const u32> sources, Span<const u32> offsets,
          Span<const u32> reverse_offsets, Span<LevelState> state, Span<u32> counters, Span<Piece> queue,
          Span<u32> level_starts, Span<u32> depths, Span<u32> flag) {
  if_(local_id() == 0, [&] {
    flag[0] = 1;
    state[0] = constant(LevelState{});
    counters[kQueueEnd] = 0;
    counters[kQueuedArcs] = 0;
    level_starts[0] = 0;
  });
  FrontierWriter writer(workers, layout, {offsets, reverse_offsets}, queue, counters);
  queue_sources(workers, layout, sources, writer, [&](const Val<u32>& item) { depths[item] = 0; });
}

template <bool IsTight>
void push_level(const Workers& workers, Val<SearchLayout> layout, Span<const LevelState> state, Span<const u32> offsets,
                Span<const u32> reverse_offsets, Val<u32> first_arc, Span<const u32> neighbours, Val<TightRule> rule,
                Span<const f32> weights, Span<const u32> distances, Span<u32> counters, Span<Piece> queue,
                Span<u32> depths, Span<u32> parents) {
  const Val<LevelState> now = state[0];
  const Val<u32> begin = now.get(&LevelState::begin);
  const Val<u32> end = now.get(&LevelState::end);
  if_((now.get(&LevelState::is_pulling) == 0) & workers.has_share(end - begin, layout.get(&SearchLayout::lane_bits)),
      [&] {
        FrontierWriter writer(workers, layout, {offsets, reverse_offsets}, queue, counters);
        const Push<IsTight> push{layout,  offsets,   first_arc, neighbours, rule,
                                 weights, distances, queue,     depths,     parents};
        push(workers, writer, begin, end, now.get(&LevelState::depth));
      });
}

// Makes what the last step found the frontier, takes narrow levels itself, and chooses the next step's direction.
template <bool IsTight>
void advance_levels(const Workers& workers, Val<SearchLayout> layout, Val<u32> pull_saving, Span<LevelState> state,
                    Span<const u32> offsets, Span<const u32> reverse_offsets, Span<const u32> neighbours,
                    Val<TightRule> rule, Span<const f32> weights, Span<const u32> distances, Span<u32> counters,
                    Span<Piece> queue, Span<u32> level_starts, Span<u32> depths, Span<u32> parents, Span<u32> flag) {
  Var<u32> depth = state[0].get(&LevelState::depth).load();
  Var<u32> end = state[0].get(&LevelState::end).load();
  Var<u32> queued_arcs = state[0].get(&LevelState::queued_arcs).load();
  Var<u32> begin(0);
  Var<u32> frontier_arcs(0);
  const Shared<u32> own_counters(kFrontierCounters);
  if_(local_id() == 0, [&] { unroll(kFrontierCounters, [&](Val<u32> at) { own_counters[at] = counters[at]; }); });
  FrontierWriter writer(workers, layout, {offsets, reverse_offsets}, queue, own_counters);
  const Push<IsTight> push{layout, offsets, constant(0U), neighbours, rule, weights, distances, queue, depths, parents};

  for_(0, kMostNarrowSteps + 1, [&](Val<u32> step) {
    depth += 1;
    begin = end.load();
    end = own_counters[kQueueEnd];
    frontier_arcs = own_counters[kQueuedArcs] - queued_arcs;
    queued_arcs += frontier_arcs;
    if_(local_id() == 0, [&] { level_starts[depth] = end; });
    if_((begin == end) | (step == kMostNarrowSteps) | !is_narrow(layout, end - begin, frontier_arcs),
        [&] { break_(); });
    push(workers, writer, begin, end, depth);
  });

  workers.sync();
  if_(local_id() == 0, [&] {
    const Val<u64> arcs_left = cast<u64>(layout.get(&SearchLayout::arc_count) - queued_arcs);
    const Val<u64> pull_cost = arcs_left + cast<u64>(layout.get(&SearchLayout::item_count));
    state[0].get(&LevelState::depth) = depth;
    state[0].get(&LevelState::begin) = begin;
    state[0].get(&LevelState::end) = end;
    state[0].get(&LevelState::queued_arcs) = queued_arcs;
    state[0].get(&LevelState::is_pulling) = cast<u32>(cast<u64>(frontier_arcs) * cast<u64>(pull_saving) > pull_cost);
    unroll(kFrontierCounters, [&](Val<u32> at) { counters[at] = own_counters[at]; });
    flag[0] = cast<u32>(begin < end);
  });
}

bool is_worth_pulling(u64 arc_count, u64 node_count) { return arc_count > kMostArcsWithoutPull * node_count; }

}  // namespace

Orientation opposite(Orientation orientation) {
  if (orientation == Orientation::both) return orientation;
  return orientation == Orientation::out ? Orientation::in : Orientation::out;
}

SearchArcs arcs_for_levels(const Run& run, Orientation orientation) {
  SearchArcs arcs{run.csr({orientation})};
  if (!is_worth_pulling(arcs.forward.neighbours.size(), run.graph().node_count())) return arcs;
  try {
    arcs.reverse = run.leaving(kMostBytesPerItem).csr({opposite(orientation)});
  } catch (const Error& error) {
    // Pushing alone gives the same result.
    if (error.code() != ErrorCode::too_large) throw;
  }
  return arcs;
}

LevelSearch::LevelSearch(const Stream& stream, const SearchShape& shape, const SearchArcs& arcs,
                         const Buffer<u32>& depths, const Buffer<u32>& parents)
    : shape_(shape),
      arcs_(arcs),
      depths_(depths),
      parents_(parents ? parents : stream.alloc<u32>(0)),
      state_(stream.alloc<LevelState>(1)),
      counters_(stream.alloc<u32>(u32{kFrontierCounters})),
      flag_(stream.alloc<u32>(1)),
      queue_(stream.alloc<Piece>(shape.layout.most_pieces)),
      level_starts_(stream.alloc<u32>(u64{shape.layout.node_count} + 2)),
      has_arcs_in_(stream.alloc<u32>(shape.words())),
      is_reached_(stream.alloc<u32>(shape.words())),
      no_words_(stream.alloc<u32>(0)),
      no_weights_(stream.alloc<f32>(0)) {
  if (!arcs.forward.neighbours) shape_.layout.narrow_work = 0;
}

LevelSearch LevelSearch::along(const TightArcs& tight) const {
  LevelSearch search = *this;
  search.tight_ = tight;
  return search;
}

const Buffer<const u32>& LevelSearch::reverse_offsets() const noexcept {
  return arcs_.reverse.offsets ? arcs_.reverse.offsets : arcs_.forward.offsets;
}

bool LevelSearch::may_pull() const {
  return !tight_ && arcs_.reverse.offsets && is_worth_pulling(shape_.layout.arc_count, shape_.layout.item_count);
}

void LevelSearch::start(const Stream& stream, const Buffer<const u32>& sources) const {
  const Arrival arrival = tight_ ? tight_->arrival : Arrival::first;
  if (arrival != Arrival::last) stream.fill(depths_, arrival == Arrival::first ? kNone : 0U);
  stream.fill(parents_, kNone);
  if (may_pull()) mark_items_with_arcs(stream, shape_, arcs_.reverse.offsets, has_arcs_in_);
  stream.launch(kernel_for<seed>("levels_seed", shape_), groups(1), shape_.layout, sources, arcs_.forward.offsets,
                reverse_offsets(), state_, counters_, queue_, level_starts_, depths_, flag_);
}

void LevelSearch::push(const Stream& stream, u32 first_arc, const Buffer<const u32>& neighbours) const {
  const auto& kernel = tight_ ? kernel_for<push_level<true>>("levels_push_tight", shape_)
                              : kernel_for<push_level<false>>("levels_push", shape_);
  stream.launch(kernel, groups(shape_.groups), shape_.layout, state_, arcs_.forward.offsets, reverse_offsets(),
                first_arc, neighbours, rule_of(tight_), tight_ ? arcs_.forward.weights : Buffer<const f32>(no_weights_),
                tight_ ? tight_->distances : Buffer<const u32>(no_words_), counters_, queue_, depths_, parents_);
}

void LevelSearch::advance(const Stream& stream) const {
  const u32 pull_saving = shape_.is_serial ? kSerialPullSaving : kPullSaving;
  const auto& kernel = tight_ ? kernel_for<advance_levels<true>>("levels_advance_tight", shape_)
                              : kernel_for<advance_levels<false>>("levels_advance", shape_);
  stream.launch(kernel, groups(1), shape_.layout, may_pull() ? pull_saving : 0, state_, arcs_.forward.offsets,
                reverse_offsets(), arcs_.forward.neighbours ? arcs_.forward.neighbours : Buffer<const u32>(no_words_),
                rule_of(tight_), tight_ ? arcs_.forward.weights : Buffer<const f32>(no_weights_),
                tight_ ? tight_->distances : Buffer<const u32>(no_words_), counters_, queue_, level_starts_, depths_,
                parents_, flag_);
}

void LevelSearch::turn(const Stream& stream) const {
  advance(stream);
  if (may_pull()) {
    pull_level(stream, shape_, arcs_,
               {.state = state_,
                .has_arcs_in = has_arcs_in_,
                .is_reached = is_reached_,
                .counters = counters_,
                .queue = queue_,
                .depths = depths_,
                .parents = parents_});
  }
  push(stream, 0, arcs_.forward.neighbours);
}

DeviceLoop LevelSearch::loop(const Run& run, const Buffer<const u32>& sources, bool reports_progress) const {
  return {run,
          {.max_turns = std::numeric_limits<u32>::max(), .flag = flag_, .reports_progress = reports_progress},
          [search = *this, sources](const Stream& stream) { search.start(stream, sources); },
          [search = *this](const Stream& stream) { search.turn(stream); }};
}

}  // namespace reprise::graph
