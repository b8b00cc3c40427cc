#pragma once

// A frontier, as kernels see it: a queue of pieces of rows, so that a hub is as easy to share out as any other node.
// The pieces of an item are adjacent and in order. Items come in any order, so no result may depend on that.

#include "graph/paths/workers.hpp"

namespace reprise::graph {

/// An item, and which piece of its row this is.
using Piece = Vec<u32, 2>;

/// The words that a `FrontierWriter` adds to.
enum FrontierCounter : u32 { kQueueEnd, kQueuedArcs, kFrontierCounters };

Val<u32> node_of(const Val<SearchLayout>& layout, const Val<u32>& item);

/// The arcs of a piece in a view.
struct PieceArcs {
  /// Of the piece at the share's position. There are none unless that is the invocation's own.
  PieceArcs(const Val<SearchLayout>& layout, const Span<const u32>& offsets, const Span<const Piece>& queue,
            const Share& share);

  /// Calls `visit(arc)` for this invocation's arcs, of those from `from` to `to`.
  template <class Visit>
  void for_each(const Workers& workers, const Val<u32>& from, const Val<u32>& to, Visit visit) const {
    if (workers.is_serial()) return for_(from, to, visit);
    for_(from + min(local_id() & (lanes - 1), to - from), to, lanes, visit);
  }
  template <class Visit>
  void for_each(const Workers& workers, Visit visit) const {
    for_each(workers, begin, end, visit);
  }

  Val<Piece> piece;
  Val<u32> item;
  Val<u32> node;
  /// Added to a node, this gives its item in the same slot.
  Val<u32> slot_start;
  Val<u32> lanes;
  Val<u32> row_begin;
  Val<u32> row_end;
  Val<u32> begin;
  Val<u32> end;
};

/// The rows that decide how many pieces a node has. Both may be of one view.
struct RowOffsets {
  [[nodiscard]] Val<u32> piece_count(const Val<SearchLayout>& layout, const Val<u32>& node) const;

  Span<const u32> forward;
  Span<const u32> reverse;
};

/// Gathers the items that a group finds, and queues their pieces many at a time: all groups share one counter, which
/// would otherwise set the pace. The whole group makes it, and calls all but `add`.
class FrontierWriter {
 public:
  FrontierWriter(const Workers& workers, const Val<SearchLayout>& layout, const RowOffsets& rows,
                 const Span<Piece>& queue, const Span<u32>& counters);

  void add(const Val<u32>& item);
  /// After this, the group may add `kMostFoundAtOnce` items. With `is_last` it is a `flush`: a kernel with one copy of
  /// that compiles in far less time than one with two.
  void end_round(const Val<bool>& is_last);
  /// After this, the group sees all its items in the queue and in the counters.
  void flush();

 private:
  Workers workers_;
  Val<SearchLayout> layout_;
  RowOffsets rows_;
  Span<Piece> queue_;
  Span<u32> counters_;
  Shared<u32> items_;
  Shared<u32> tallies_;
  Var<bool> is_filling_;
};

/// For a launch of one group. Calls `begin(item)` for the source of each slot, and queues it. A slot whose source is
/// `kNone` stays idle.
void queue_sources(const Workers& workers, const Val<SearchLayout>& layout, const Span<const u32>& sources,
                   FrontierWriter& writer, detail::FunctionRef<void(const Val<u32>&)> begin);

/// Whether one group should take a frontier alone.
Val<bool> is_narrow(const Val<SearchLayout>& layout, const Val<u32>& pieces, const Val<u32>& arcs);
/// The steps that it takes in one launch. They last milliseconds, so a request to stop is soon seen.
inline constexpr u32 kMostNarrowSteps = 256;

}  // namespace reprise::graph
