#include "graph/paths/round_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "graph/kernel_for.hpp"
#include "graph/paths/distance_bits.hpp"
#include "graph/paths/frontier.hpp"
#include "graph/paths/weight_range.hpp"

namespace reprise::graph {
namespace {

using State = RoundSearch::State;

// The host looks for a cycle after this round, and then whenever the rounds have doubled.
constexpr u32 kFirstPause = 16;

// A key is a distance of either sign, as an integer that has the same order.
constexpr u32 kSignBit = 1U << 31U;
constexpr u32 kZeroKey = kSignBit;
constexpr u32 kInfiniteKey = kSignBit | kInfiniteBits;

Val<u32> key_of(const Val<f32>& distance) {
  const Val<u32> bits = bit_cast<u32>(distance);
  return select(bits >= kSignBit, ~bits, bits | kSignBit);
}

Val<f32> distance_of(const Val<u32>& key) { return bit_cast<f32>(select(key >= kSignBit, key ^ kSignBit, ~key)); }

// Infinite past either end of the range. The rounding error comes from Knuth's two-sum.
Val<u32> add_upwards(const Val<u32>& key, const Val<f32>& weight) {
  const Val<f32> distance = distance_of(key);
  const Val<f32> sum = distance + weight;
  const auto rounded_up = [&] {
    const Val<f32> added = sum - distance;
    return key_of(sum) + cast<u32>((distance - (sum - added)) + (weight - added) > 0);
  };
  return select(isfinite(sum), rounded_up, [&] { return key_of(sum); });
}

// Calls `visit(node, target, key)` for each arc of the frontier, and `end_round(is_last)` with the whole group now and
// then.
template <class Visit, class EndRound>
void for_each_offer(const Workers& workers, const Val<SearchLayout>& layout, const Span<const State>& state,
                    const Span<const u32>& offsets, const Span<const u32>& neighbours, const Span<const f32>& weights,
                    const Span<const Piece>& queue, const Span<const u32>& keys, Visit visit, EndRound end_round) {
  workers.share_out(state[0].get(&State::begin), state[0].get(&State::end), layout.get(&SearchLayout::lane_bits),
                    [&](const Share& share) {
                      const PieceArcs arcs(layout, offsets, queue, share);
                      const Val<u32> own = keys[arcs.item];
                      arcs.for_each(workers, [&](Val<u32> arc) {
                        visit(arcs.node, arcs.slot_start + neighbours[arc], add_upwards(own, weights[arc]));
                      });
                      end_round(share.is_last);
                    });
}

void seed(const Workers& workers, Val<SearchLayout> layout, Span<const u32> sources, Span<const u32> offsets,
          Span<State> state, Span<u32> counters, Span<Piece> queue, Span<u32> keys, Span<u32> next_keys) {
  if_(local_id() == 0, [&] {
    counters[kQueueEnd] = 0;
    counters[kQueuedArcs] = 0;
  });
  FrontierWriter writer(workers, layout, {offsets, offsets}, queue, counters);
  queue_sources(workers, layout, sources, writer, [&](const Val<u32>& item) {
    keys[item] = kZeroKey;
    next_keys[item] = kZeroKey;
  });
  if_(local_id() == 0, [&] {
    state[0] = constant(State{}).with(&State::end, counters[kQueueEnd].load());
    counters[kQueueEnd] = layout.get(&SearchLayout::most_pieces);
  });
}

void relax(const Workers& workers, Val<SearchLayout> layout, Span<State> state, Span<const u32> offsets,
           Span<const u32> neighbours, Span<const f32> weights, Span<u32> counters, Span<Piece> queue,
           Span<const u32> keys, Span<u32> next_keys, Span<u32> parents) {
  FrontierWriter writer(workers, layout, {offsets, offsets}, queue, counters);
  const auto offer = [&](const Val<u32>& /*node*/, const Val<u32>& target, const Val<u32>& key) {
    const Val<u32> known = keys[target];
    if_((key <= known) & isinf(distance_of(key)), [&] { state[0].get(&State::has_overflowed) = 1; });
    if_(
        key < known && [&] { return atomic_min(next_keys[target], key) == known; },
        [&] {
          parents[target] = kNone;
          writer.add(target);
        });
  };
  for_each_offer(workers, layout, state, offsets, neighbours, weights, queue, keys, offer,
                 [&](const Val<bool>& is_last) { writer.end_round(is_last); });
}

void choose_parents(const Workers& workers, Val<SearchLayout> layout, Span<const State> state, Span<const u32> offsets,
                    Span<const u32> neighbours, Span<const f32> weights, Span<const Piece> queue, Span<const u32> keys,
                    Span<const u32> next_keys, Span<u32> parents) {
  const auto offer = [&](const Val<u32>& node, const Val<u32>& target, const Val<u32>& key) {
    if_(key == next_keys[target] && [&] { return key < keys[target]; }, [&] { atomic_min(parents[target], node); });
  };
  for_each_offer(workers, layout, state, offsets, neighbours, weights, queue, keys, offer,
                 [](const Val<bool>& /*is_last*/) {});
}

void advance(Val<SearchLayout> layout, Span<State> state, Span<u32> counters, Span<u32> flag) {
  const Val<u32> half = layout.get(&SearchLayout::most_pieces);
  const Val<u32> round = state[0].get(&State::round) + 1;
  const Val<u32> begin = round % 2 * half;
  const Val<u32> end = counters[kQueueEnd];
  state[0].get(&State::round) = round;
  state[0].get(&State::begin) = begin;
  state[0].get(&State::end) = end;
  counters[kQueueEnd] = half - begin;
  const Val<bool> pauses = (round >= kFirstPause) & ((round & (round - 1)) == 0);
  flag[0] = cast<u32>((begin < end) & !pauses & (state[0].get(&State::has_overflowed) == 0));
}

void accept(const Workers& workers, Span<const State> state, Span<const Piece> queue, Span<const u32> next_keys,
            Span<u32> keys) {
  workers.share_out(state[0].get(&State::begin), state[0].get(&State::end), constant(0U), [&](const Share& share) {
    const Val<Piece> piece = queue.load_wide(share.position);
    if_(share.is_own & (piece[1] == 0), [&] { keys[piece[0]] = next_keys[piece[0]]; });
  });
}

void to_distances(Span<const u32> keys, Span<f32> distances) {
  distances[global_id()] = distance_of(keys[global_id()]);
}

std::vector<u32> find_cycle(std::span<const u32> parents) {
  std::vector<u32> first_walk(parents.size(), kNone);
  for (u32 walk = 0; walk < parents.size(); ++walk) {
    u32 node = walk;
    for (; node != kNone && first_walk[node] == kNone; node = parents[node]) first_walk[node] = walk;
    if (node == kNone || first_walk[node] != walk) continue;
    std::vector<u32> cycle{node};
    for (u32 before = parents[node]; before != node; before = parents[before]) cycle.push_back(before);
    std::ranges::reverse(cycle);
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    return cycle;
  }
  return {};
}

}  // namespace

RoundSearch::RoundSearch(const Run& run, const SearchShape& shape, const DeviceCsr& arcs,
                         const Buffer<const u32>& sources, bool reports_progress)
    : run_(run), node_count_(shape.layout.node_count), reports_progress_(reports_progress) {
  const Stream& stream = run.stream();
  const Buffer<State> state = state_ = stream.alloc<State>(1);
  const Buffer<u32> keys = keys_ = stream.alloc<u32>(shape.layout.item_count);
  const Buffer<u32> parents = parents_ = stream.alloc<u32>(shape.layout.item_count);
  const Buffer<u32> next_keys = stream.alloc<u32>(shape.layout.item_count);
  const Buffer<u32> counters = stream.alloc<u32>(u32{kFrontierCounters});
  const Buffer<u32> flag = stream.alloc<u32>(1);
  const Buffer<Piece> queue = stream.alloc<Piece>(u64{2} * shape.layout.most_pieces);

  start_ = [=](const Stream& s) {
    s.fill(keys, kInfiniteKey);
    s.fill(next_keys, kInfiniteKey);
    s.fill(parents, kNone);
    s.launch(kernel_for<seed>("rounds_seed", shape), groups(1), shape.layout, sources, arcs.offsets, state, counters,
             queue, keys, next_keys);
  };
  const auto round = [=](const Stream& s) {
    s.launch(kernel_for<relax>("rounds_relax", shape), groups(shape.groups), shape.layout, state, arcs.offsets,
             arcs.neighbours, arcs.weights, counters, queue, keys, next_keys, parents);
    s.launch(kernel_for<choose_parents>("rounds_choose_parents", shape), groups(shape.groups), shape.layout, state,
             arcs.offsets, arcs.neighbours, arcs.weights, queue, keys, next_keys, parents);
    s.launch(kernel_for<advance>("rounds_advance"), threads(1), shape.layout, state, counters, flag);
    s.launch(kernel_for<accept>("rounds_accept", shape), groups(shape.groups), state, queue, next_keys, keys);
  };
  loop_.emplace(
      run, LoopOptions{.max_turns = std::numeric_limits<u32>::max(), .flag = flag, .reports_progress = false},
      [flag](const Stream& s) { s.fill(flag, 1U); }, round);
}

std::vector<u32> RoundSearch::run() const {
  start_(run_.stream());
  for (;;) {
    loop_->run();
    const State state = run_.stream().read_value(state_);
    const std::vector<u32> parents = run_.stream().read(parents_);
    for (std::size_t first = 0; first < parents.size(); first += node_count_) {
      std::vector<u32> cycle = find_cycle(std::span(parents).subspan(first, node_count_));
      if (!cycle.empty()) return cycle;
    }
    if (state.has_overflowed != 0) refuse_path_length(run_);
    if (reports_progress_) run_.report(state.round, 0);
    if (state.begin == state.end) return {};
  }
}

void RoundSearch::copy_distances(const Buffer<f32>& distances) const {
  run_.stream().launch(kernel_for<to_distances>("rounds_to_distances"), threads(distances.size()), keys_, distances);
}

}  // namespace reprise::graph
