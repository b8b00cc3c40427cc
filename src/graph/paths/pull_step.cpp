#include "graph/paths/pull_step.hpp"

namespace reprise::graph {
namespace {

// An invocation tries this many arcs at a time, to overlap their loads, and so many before its subgroup helps.
constexpr u32 kArcsAtOnce = 4;
constexpr u32 kOwnArcs = 32;
constexpr u32 kItemsPerGroup = 2048;
static_assert(kItemsPerGroup <= kMostFoundAtOnce && kItemsPerGroup % kSearchGroupSize == 0);

void mark_with_arcs(const Workers& workers, Val<SearchLayout> layout, Span<const u32> offsets, Span<u32> bits) {
  workers.share_out(constant(0U), bits.size(), constant(0U), [&](const Share& share) {
    const Val<u32> word = share.position;
    const Val<u32> first = word * kItemsPerWord;
    const Val<u32> node = node_of(layout, first);
    Var<u32> marks(0);
    const auto mark = [&](const Val<u32>& bit, const Val<u32>& row) {
      marks |= cast<u32>(offsets[row] != offsets[row + 1]) << bit;
    };
    if_(
        node + kItemsPerWord <= layout.get(&SearchLayout::node_count),
        [&] { for_(0, kItemsPerWord, [&](Val<u32> bit) { mark(bit, node + bit); }); },
        [&] {
          for_(0, min(layout.get(&SearchLayout::item_count) - first, kItemsPerWord),
               [&](Val<u32> bit) { mark(bit, node_of(layout, node + bit)); });
        });
    if_(share.is_own, [&] { bits[word] = marks; });
  });
}

void mark_reached(const Workers& workers, Span<const LevelState> state, Span<const u32> depths, Span<u32> bits) {
  if_(state[0].get(&LevelState::is_pulling) != 0, [&] {
    workers.share_out(constant(0U), bits.size(), constant(0U), [&](const Share& share) {
      const Val<u32> word = share.position;
      Var<u32> marks(0);
      unroll(kItemsPerWord / 4, [&](u32 part) {
        const auto four = depths.load_wide<4>(word * kItemsPerWord + constant(part * 4));
        unroll(4, [&](u32 at) { marks |= select(four[constant(at)] != kNone, constant(1U << (part * 4 + at)), 0U); });
      });
      if_(share.is_own, [&] { bits[word] = marks; });
    });
  });
}

struct Pull {
  [[nodiscard]] Val<u32> seeking_in(const Val<u32>& word) const {
    return has_arcs_in.load_or(word, 0U) & ~is_reached.load_or(word, 0U);
  }

  // The arc's far node if that is reached, and else `kNone`.
  [[nodiscard]] Val<u32> parent_by(const Val<u32>& slot_start, const Val<u32>& arc) const {
    const Val<u32> node = neighbours[arc];
    const Val<u32> item = slot_start + node;
    return select(((is_reached[item / kItemsPerWord] >> (item % kItemsPerWord)) & 1) != 0, node, kNone);
  }

  template <class Found>
  void in_a_plain_loop(const Val<u32>& first_item, Found found) const {
    for_(first_item / kItemsPerWord, (first_item + kItemsPerGroup) / kItemsPerWord, [&](Val<u32> word) {
      Var<u32> seeking = seeking_in(word);
      while_([&] { return seeking != 0; },
             [&] {
               const Val<u32> item = word * kItemsPerWord + count_trailing_zeros(seeking);
               seeking &= seeking - 1;
               const Val<u32> node = node_of(layout, item);
               for_(offsets[node], offsets[node + 1], [&](Val<u32> arc) {
                 const Val<u32> parent = parent_by(item - node, arc);
                 if_(parent != kNone, [&] {
                   found(item, parent);
                   break_();
                 });
               });
             });
    });
  }

  // The rest of one lane's row. All lanes give the same arguments.
  [[nodiscard]] Val<u32> parent_by_subgroup(const Val<u32>& slot_start, const Val<u32>& begin,
                                            const Val<u32>& end) const {
    Var<u32> parent(kNone);
    for_(begin, end, subgroup_size(), [&](Val<u32> first) {
      parent = subgroup_reduce(parent_by(slot_start, first + min(subgroup_lane(), end - first - 1)), Combine::min);
      if_(parent != kNone, [&] { break_(); });
    });
    return parent.load();
  }

  template <class Found>
  void in_subgroups(const Val<u32>& item, Found found) const {
    Var<u32> slot_start(0);
    Var<u32> arc(0);
    Var<u32> end(0);
    Var<u32> parent(kNone);
    if_(((seeking_in(item / kItemsPerWord) >> (item % kItemsPerWord)) & 1) != 0, [&] {
      const Val<u32> node = node_of(layout, item);
      slot_start = item - node;
      arc = offsets[node];
      end = offsets[node + 1];
      const Val<u32> own_end = arc + min(end - arc, kOwnArcs);
      while_([&] { return (arc < own_end) & (parent == kNone); },
             [&] {
               const Val<u32> count = min(end - arc, kArcsAtOnce);
               unroll(kArcsAtOnce,
                      [&](Val<u32> at) { parent = min(parent, parent_by(slot_start, arc + min(at, count - 1))); });
               arc += count;
             });
    });
    Var<u64> waiting = subgroup_ballot((parent == kNone) & (arc < end));
    while_([&] { return waiting != 0; },
           [&] {
             const Val<u32> lane = cast<u32>(count_trailing_zeros(waiting));
             waiting &= waiting - 1;
             const Val<u32> its_parent = parent_by_subgroup(subgroup_shuffle(slot_start, lane),
                                                            subgroup_shuffle(arc, lane), subgroup_shuffle(end, lane));
             parent = select(subgroup_lane() == lane, its_parent, parent);
           });
    if_(parent != kNone, [&] { found(item, parent.load()); });
  }

  Val<SearchLayout> layout;
  Span<const u32> offsets;
  Span<const u32> neighbours;
  Span<const u32> has_arcs_in;
  Span<const u32> is_reached;
};

void pull(const Workers& workers, Val<SearchLayout> layout, Span<const LevelState> state, Span<const u32> offsets,
          Span<const u32> reverse_offsets, Span<const u32> reverse_neighbours, Span<const u32> has_arcs_in,
          Span<const u32> is_reached, Span<u32> counters, Span<Piece> queue, Span<u32> depths, Span<u32> parents) {
  if_(state[0].get(&LevelState::is_pulling) != 0, [&] {
    const Val<u32> depth = state[0].get(&LevelState::depth);
    FrontierWriter writer(workers, layout, {offsets, reverse_offsets}, queue, counters);
    const auto found = [&](const Val<u32>& item, const Val<u32>& parent) {
      depths[item] = depth;
      if_(parents.size() > 0, [&] { parents[item] = parent; });
      writer.add(item);
    };
    const Pull seek{layout, reverse_offsets, reverse_neighbours, has_arcs_in, is_reached};
    const Val<u32> first_item = group_id() * kItemsPerGroup;
    if (workers.is_serial()) {
      seek.in_a_plain_loop(first_item, found);
    } else {
      for_(first_item, first_item + kItemsPerGroup, kSearchGroupSize,
           [&](Val<u32> first) { seek.in_subgroups(first + local_id(), found); });
    }
    writer.flush();
  });
}

Grid grid_for_words(const SearchShape& shape) {
  return groups(std::min(shape.groups, shape.words() / kSearchGroupSize + 1));
}

}  // namespace

void mark_items_with_arcs(const Stream& stream, const SearchShape& shape, const Buffer<const u32>& offsets,
                          const Buffer<u32>& bits) {
  stream.launch(kernel_for<mark_with_arcs>("levels_mark_with_arcs", shape), grid_for_words(shape), shape.layout,
                offsets, overwrite(bits));
}

void pull_level(const Stream& stream, const SearchShape& shape, const SearchArcs& arcs, const PullBuffers& buffers) {
  stream.launch(kernel_for<mark_reached>("levels_mark_reached", shape), grid_for_words(shape), buffers.state,
                buffers.depths, overwrite(buffers.is_reached));
  stream.launch(kernel_for<pull>("levels_pull", shape), groups((shape.layout.item_count - 1) / kItemsPerGroup + 1),
                shape.layout, buffers.state, arcs.forward.offsets, arcs.reverse.offsets, arcs.reverse.neighbours,
                buffers.has_arcs_in, buffers.is_reached, buffers.counters, buffers.queue, buffers.depths,
                buffers.parents);
}

}  // namespace reprise::graph
