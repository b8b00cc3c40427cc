#include "graph/paths/frontier.hpp"

namespace reprise::graph {
namespace {

constexpr u32 kItemsWorthQueuing = 1024;

enum Tally : u32 { kItems, kPieces, kArcs, kFirstPlace, kTallies };

Val<u32> row_length(const Span<const u32>& offsets, const Val<u32>& node) { return offsets[node + 1] - offsets[node]; }

}  // namespace

Val<u32> node_of(const Val<SearchLayout>& layout, const Val<u32>& item) {
  const Val<u32> node_count = layout.get(&SearchLayout::node_count);
  return select(item < node_count, item, [&] { return item % node_count; });
}

PieceArcs::PieceArcs(const Val<SearchLayout>& layout, const Span<const u32>& offsets, const Span<const Piece>& queue,
                     const Share& share)
    : piece(queue.load_wide(share.position)),
      item(piece[0]),
      node(node_of(layout, item)),
      slot_start(item - node),
      lanes(constant(1U) << layout.get(&SearchLayout::lane_bits)),
      row_begin(offsets[node].load()),
      row_end(offsets[node + 1].load()),
      begin(row_begin + min(piece[1] << layout.get(&SearchLayout::piece_bits), row_end - row_begin)),
      end(begin +
          select(share.is_own, min(constant(1U) << layout.get(&SearchLayout::piece_bits), row_end - begin), 0U)) {}

Val<u32> RowOffsets::piece_count(const Val<SearchLayout>& layout, const Val<u32>& node) const {
  const Val<u32> longest = max(max(row_length(forward, node), row_length(reverse, node)), 1U);
  return ((longest - 1) >> layout.get(&SearchLayout::piece_bits)) + 1;
}

FrontierWriter::FrontierWriter(const Workers& workers, const Val<SearchLayout>& layout, const RowOffsets& rows,
                               const Span<Piece>& queue, const Span<u32>& counters)
    : workers_(workers),
      layout_(layout),
      rows_(rows),
      queue_(queue),
      counters_(counters),
      items_(kItemsWorthQueuing + kMostFoundAtOnce),
      tallies_(kTallies) {
  if_(local_id() == 0, [&] { unroll(kTallies, [&](Val<u32> tally) { tallies_[tally] = 0; }); });
  workers_.sync();
}

void FrontierWriter::add(const Val<u32>& item) {
  const Val<u32> place = atomic_add(tallies_[kItems], 1);
  items_[place] = item;
  is_filling_ = place >= kItemsWorthQueuing;
}

void FrontierWriter::end_round(const Val<bool>& is_last) {
  if_(workers_.any(is_filling_ | is_last), [&] { flush(); });
}

void FrontierWriter::flush() {
  workers_.sync();
  const Val<u32> count = tallies_[kItems];
  if_(count > 0, [&] {
    const auto for_own_items = [&](auto visit) {
      for_(local_id(), count, workers_.group_size(), [&](Val<u32> index) {
        const Val<u32> item = items_[index];
        visit(item, node_of(layout_, item));
      });
    };
    Var<u32> pieces(0);
    Var<u32> arcs(0);
    for_own_items([&](const Val<u32>& /*item*/, const Val<u32>& node) {
      pieces += rows_.piece_count(layout_, node);
      arcs += row_length(rows_.forward, node);
    });
    Var<u32> place(0);
    if_(pieces > 0, [&] {
      place = atomic_add(tallies_[kPieces], pieces);
      atomic_add(tallies_[kArcs], arcs);
    });
    workers_.sync();
    if_(local_id() == 0, [&] {
      atomic_add(counters_[kQueuedArcs], tallies_[kArcs]);
      tallies_[kFirstPlace] = atomic_add(counters_[kQueueEnd], tallies_[kPieces]);
      unroll(kFirstPlace, [&](Val<u32> tally) { tallies_[tally] = 0; });
    });
    workers_.sync();
    place += tallies_[kFirstPlace];
    for_own_items([&](const Val<u32>& item, const Val<u32>& node) {
      const Val<u32> piece_count = rows_.piece_count(layout_, node);
      queue_.store_wide(place, vec(item, constant(0U)));
      for_(1, piece_count, [&](Val<u32> piece) { queue_.store_wide(place + piece, vec(item, piece)); });
      place += piece_count;
    });
    is_filling_ = false;
  });
  workers_.sync();
}

void queue_sources(const Workers& workers, const Val<SearchLayout>& layout, const Span<const u32>& sources,
                   FrontierWriter& writer, detail::FunctionRef<void(const Val<u32>&)> begin) {
  static_assert(kMostSlots <= kMostFoundAtOnce);
  for_(local_id(), sources.size(), workers.group_size(), [&](Val<u32> slot) {
    const Val<u32> source = sources[slot];
    if_(source != kNone, [&] {
      const Val<u32> item = slot * layout.get(&SearchLayout::node_count) + source;
      begin(item);
      writer.add(item);
    });
  });
  writer.flush();
}

Val<bool> is_narrow(const Val<SearchLayout>& layout, const Val<u32>& pieces, const Val<u32>& arcs) {
  const Val<u32> most = layout.get(&SearchLayout::narrow_work);
  return pieces <= (most - min(arcs, most)) >> layout.get(&SearchLayout::lane_bits);
}

}  // namespace reprise::graph
