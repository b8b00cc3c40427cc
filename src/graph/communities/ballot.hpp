#pragma once

// Each node of a step adds up its arcs' votes by the label at their far ends, and chooses a label.
//
// Votes are integers and the choice is a maximum, so neither depends on the order of the arcs or of the atomics.

#include <fmt/core.h>
#include <reprise/kernel.hpp>

#include "graph/communities/row_steps.hpp"
#include "graph/lower_bound.hpp"

namespace reprise::graph {

struct Voter {
  Voter(const Val<u32>& own_node, const Span<const u32>& offsets, const Span<const u32>& all_neighbours,
        const Span<const u32>& all_labels)
      : node(own_node),
        label(all_labels[own_node]),
        first_arc(offsets[own_node]),
        end_arc(offsets[own_node + 1]),
        neighbours(all_neighbours),
        labels(all_labels) {}

  Val<u32> node;
  Val<u32> label;
  Val<u32> first_arc;
  Val<u32> end_arc;
  Span<const u32> neighbours;
  Span<const u32> labels;
};

/// Each bit of the result depends on all of `value`.
inline Val<u32> scramble(const Val<u32>& value) {
  const Val<u32> once = wrapping_multiply(value ^ (value >> 16), 0x9E3779B1U);
  const Val<u32> twice = wrapping_multiply(once ^ (once >> 15), 0x9E3779B1U);
  return twice ^ (twice >> 16);
}

/// A `Rule` is made in the kernel from a `Voter` and the `Given` parameters, and has:
///
///     kName
///     kPrefersLowLabels       which of two labels wins with equal merits
///     kStaysInATie            whether the node's own label wins before that
///     votes(arc, neighbour)   those of a row sum to less than 2^32
///     merit(label, votes)     of another label: above 0, and never less for more votes
///     merit_of_staying(votes)
template <class Rule, class... Given>
class Ballot {
 public:
  /// `choices` gets the label that each node of the step chooses, at its place in the order.
  template <class... Arguments>
  static void hold(const Stream& stream, const RowSteps& steps, const Buffer<const u32>& neighbours,
                   const Buffer<const u32>& labels, const Buffer<u32>& choices, const Arguments&... given) {
    const auto launch = [&](const auto& kernel, const Grid& grid, const auto&... own) {
      stream.launch(kernel, grid, steps.step, steps.order, steps.offsets, neighbours, labels, own..., given...);
    };
    launch(kernel<choose_in_short_row, GroupSize().x>("short_row"), steps.thread_for_each_short_row(), choices);
    if (steps.medium_count > 0) {
      launch(kernel<choose_in_medium_row>("medium_row"), steps.group_for_each_medium_row(), choices);
    }
    if (steps.hub_count == 0) return;
    const Buffer<u32> own_votes = stream.alloc<u32>(steps.piece_count);
    const Buffer<u64> bids = stream.alloc<u64>(steps.piece_count);
    launch(kernel<vote_in_piece>("vote_in_piece"), steps.group_for_each_piece(), steps.first_pieces, steps.table_keys,
           steps.table_votes, own_votes);
    launch(kernel<bid_in_piece>("bid_in_piece"), steps.group_for_each_piece(), steps.first_pieces, steps.table_keys,
           steps.table_votes, bids);
    launch(kernel<choose_in_hub>("hub"), steps.group_for_each_hub(), steps.first_pieces, own_votes, bids, choices);
  }

 private:
  using Words = Span<const u32>;

  // Most medium rows have under a hundred arcs, which would leave a larger group idle.
  static constexpr u32 kLanes = 64;
  static constexpr u32 kTieMask = Rule::kPrefersLowLabels ? ~0U : 0U;

  // Open addressing. A key is a label plus one, so that zeros are an empty table.
  struct Table {
    Span<u32> keys;
    Span<u32> votes;
    Val<u32> first;
    Val<u32> size;
  };

  // Strict math rounds alike on every device.
  template <auto Body, u32 Lanes = kLanes>
  static const auto& kernel(const char* name) {
    static const Kernel kKernel{
        fmt::format("{}_{}", Rule::kName, name), *Body, {.group_size = {Lanes}, .math = Math::strict}};
    return kKernel;
  }

  // The greater bid wins, and zero is none.
  static Val<u64> bid(const Val<u32>& merit, const Val<u32>& precedence) {
    return (cast<u64>(merit) << 32) | cast<u64>(precedence);
  }
  static Val<u64> bid_for(const Rule& rule, const Val<u32>& label, const Val<u32>& votes) {
    return bid(rule.merit(label, votes), label ^ kTieMask);
  }
  static Val<u32> choose(const Rule& rule, const Voter& voter, const Val<u64>& best, const Val<u32>& own_votes) {
    const Val<u64> staying =
        bid(rule.merit_of_staying(own_votes), Rule::kStaysInATie ? Val<u32>(constant(~0U)) : voter.label ^ kTieMask);
    return select(best > staying, wrapping_cast<u32>(best) ^ kTieMask, voter.label);
  }

  // The group enters some arcs in the table. Votes for the node's own label, often most, go to each lane's result.
  static Val<u32> vote(const Rule& rule, const Voter& voter, const Val<u32>& first_arc, const Val<u32>& end_arc,
                       const Table& table) {
    Var<u32> own_votes;
    for_(first_arc + local_id(), end_arc, kLanes, [&](Val<u32> arc) {
      const Val<u32> neighbour = voter.neighbours[arc];
      const Val<u32> label = voter.labels[neighbour];
      const Val<u32> votes = rule.votes(arc, neighbour);
      own_votes += select(label == voter.label, votes, 0U);
      if_((label != voter.label) & (votes != 0), [&] {
        Var<u32> slot = multiply_high(scramble(label), table.size);
        const auto is_taken = [&] {
          const Val<u32> key = atomic_compare_exchange(table.keys[table.first + slot], 0U, label + 1);
          return (key != 0) & (key != label + 1);
        };
        while_(is_taken, [&] { slot = select(slot + 1 == table.size, 0U, slot + 1); });
        atomic_add(table.votes[table.first + slot], votes);
      });
    });
    return own_votes.load();
  }

  // Each lane's best of the slots that it looks at, which it also empties.
  static Val<u64> drain(const Rule& rule, const Table& table) {
    Var<u64> best;
    for_(table.first + local_id(), table.first + table.size, kLanes, [&](Val<u32> slot) {
      const Val<u32> key = table.keys[slot];
      if_(key != 0, [&] {
        best = max(best, bid_for(rule, key - 1, table.votes[slot]));
        table.keys[slot] = 0;
        table.votes[slot] = 0;
      });
    });
    return best.load();
  }

  // Calls `use(greatest bid, sum of votes)` in the group's first invocation.
  template <class Use>
  static void over_group(const Val<u64>& own_bid, const Val<u32>& own_votes, Use use) {
    const Shared<u64> bids(kLanes);
    const Shared<u32> votes(kLanes);
    const Val<u64> subgroup_bid = subgroup_reduce(own_bid, Combine::max);
    const Val<u32> subgroup_votes = subgroup_reduce(own_votes);
    if_(subgroup_lane() == 0, [&] {
      bids[subgroup_id()] = subgroup_bid;
      votes[subgroup_id()] = subgroup_votes;
    });
    barrier();
    if_(local_id() == 0, [&] {
      Var<u64> best;
      Var<u32> sum;
      for_(0, ceil_div(group_size(), subgroup_size()), [&](Val<u32> subgroup) {
        best = max(best, bids[subgroup].load());
        sum += votes[subgroup];
      });
      use(best.load(), sum.load());
    });
  }

  // Only a label's first arc gets its whole sum. Later ones get less, and so cannot outbid it.
  static void choose_in_short_row(Span<const Step> step, Words order, Words offsets, Words neighbours, Words labels,
                                  Span<u32> choices, Given... given) {
    const Val<u32> place = step[0].get(&Step::first) + global_id();
    const Voter voter(order[place], offsets, neighbours, labels);
    const Rule rule(voter, given...);
    const Val<u32> length = voter.end_arc - voter.first_arc;
    const Local<u32> arc_labels(kLongestShortRow);
    const Local<u32> arc_votes(kLongestShortRow);
    Var<u32> own_votes;
    for_(0, length, [&](Val<u32> index) {
      const Val<u32> neighbour = neighbours[voter.first_arc + index];
      const Val<u32> label = labels[neighbour];
      const Val<u32> votes = rule.votes(voter.first_arc + index, neighbour);
      own_votes += select(label == voter.label, votes, 0U);
      arc_labels[index] = label;
      arc_votes[index] = select(label == voter.label, 0U, votes);
    });
    Var<u64> best;
    for_(0, length, [&](Val<u32> index) {
      if_(arc_votes[index] != 0, [&] {
        const Val<u32> label = arc_labels[index];
        Var<u32> sum;
        for_(index, length,
             [&](Val<u32> other) { sum += select(arc_labels[other] == label, arc_votes[other].load(), 0U); });
        best = max(best, bid_for(rule, label, sum));
      });
    });
    choices[place] = choose(rule, voter, best, own_votes);
  }

  static void choose_in_medium_row(Span<const Step> step, Words order, Words offsets, Words neighbours, Words labels,
                                   Span<u32> choices, Given... given) {
    const Val<u32> place = step[0].get(&Step::first_medium) + group_id();
    const Voter voter(order[place], offsets, neighbours, labels);
    const Rule rule(voter, given...);
    const Shared<u32> keys(kSlotsPerPiece);
    const Shared<u32> votes(kSlotsPerPiece);
    const Table table{keys, votes, constant(0U), min((voter.end_arc - voter.first_arc) * 2, kSlotsPerPiece)};
    for_(local_id(), table.size, kLanes, [&](Val<u32> slot) {
      keys[slot] = 0;
      votes[slot] = 0;
    });
    barrier();
    const Val<u32> own_votes = vote(rule, voter, voter.first_arc, voter.end_arc, table);
    barrier();
    over_group(drain(rule, table), own_votes,
               [&](const Val<u64>& best, const Val<u32>& sum) { choices[place] = choose(rule, voter, best, sum); });
  }

  // Pieces are counted from the step's first, so that every step uses the front of the tables.
  struct Hub {
    Hub(const Span<const Step>& step, const Words& first_pieces, const Val<u32>& own_place)
        : place(own_place),
          first_piece(first_pieces[place] - first_pieces[step[0].get(&Step::first_hub).load()]),
          piece_count(first_pieces[place + 1] - first_pieces[place]) {}

    Val<u32> place;
    Val<u32> first_piece;
    Val<u32> piece_count;
  };

  static Hub hub_of_piece(const Span<const Step>& step, const Words& first_pieces) {
    const Val<u32> first_hub = step[0].get(&Step::first_hub);
    const Val<u32> piece = first_pieces[first_hub] + group_id();
    return {step, first_pieces, lower_bound(first_pieces, first_hub, step[0].get(&Step::end), piece + 1) - 1};
  }

  static void vote_in_piece(Span<const Step> step, Words order, Words offsets, Words neighbours, Words labels,
                            Words first_pieces, Span<u32> keys, Span<u32> votes, Span<u32> own_votes, Given... given) {
    const Hub hub = hub_of_piece(step, first_pieces);
    const Voter voter(order[hub.place], offsets, neighbours, labels);
    const Val<u32> first_arc = voter.first_arc + (group_id() - hub.first_piece) * kArcsPerPiece;
    const Val<u32> own =
        vote(Rule(voter, given...), voter, first_arc, first_arc + min(voter.end_arc - first_arc, kArcsPerPiece),
             {keys, votes, hub.first_piece * kSlotsPerPiece, hub.piece_count * kSlotsPerPiece});
    over_group(constant(u64{0}), own, [&](const Val<u64>&, const Val<u32>& sum) { own_votes[group_id()] = sum; });
  }

  static void bid_in_piece(Span<const Step> step, Words order, Words offsets, Words neighbours, Words labels,
                           Words first_pieces, Span<u32> keys, Span<u32> votes, Span<u64> bids, Given... given) {
    const Voter voter(order[hub_of_piece(step, first_pieces).place], offsets, neighbours, labels);
    const Val<u64> own =
        drain(Rule(voter, given...), {keys, votes, group_id() * kSlotsPerPiece, constant(kSlotsPerPiece)});
    over_group(own, constant(0U), [&](const Val<u64>& best, const Val<u32>&) { bids[group_id()] = best; });
  }

  static void choose_in_hub(Span<const Step> step, Words order, Words offsets, Words neighbours, Words labels,
                            Words first_pieces, Words piece_votes, Span<const u64> bids, Span<u32> choices,
                            Given... given) {
    const Hub hub(step, first_pieces, step[0].get(&Step::first_hub) + group_id());
    Var<u64> own_bid;
    Var<u32> own_votes;
    for_(hub.first_piece + local_id(), hub.first_piece + hub.piece_count, kLanes, [&](Val<u32> piece) {
      own_bid = max(own_bid, bids[piece].load());
      own_votes += piece_votes[piece];
    });
    over_group(own_bid, own_votes, [&](const Val<u64>& best, const Val<u32>& sum) {
      const Voter voter(order[hub.place], offsets, neighbours, labels);
      choices[hub.place] = choose(Rule(voter, given...), voter, best, sum);
    });
  }
};

}  // namespace reprise::graph
