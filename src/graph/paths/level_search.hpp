#pragma once

// A search that goes level by level. It pushes along the frontier's arcs while they are few, and otherwise lets each
// item that is not yet reached pull from its neighbours (Beamer, Asanović and Patterson, 2012).

#include <optional>

#include "graph/paths/frontier.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise::graph {

struct LevelState {
  /// The depth of the items that the next step finds. At the end, one more than the number of levels.
  u32 depth;
  /// The frontier's place in the queue.
  u32 begin;
  u32 end;
  /// Of the frontier and all levels before it.
  u32 queued_arcs;
  u32 is_pulling;
};

struct SearchArcs {
  /// Without `neighbours` if they come in windows.
  DeviceCsr forward;
  /// Without it, the search only pushes.
  DeviceCsr reverse = {};
};

Orientation opposite(Orientation orientation);
/// A view, and the opposite one too if pulling can pay and it fits.
SearchArcs arcs_for_levels(const Run& run, Orientation orientation);

/// When a search over the arcs of shortest paths takes an item into the next level.
enum class Arrival : u8 {
  /// By the first arc, as in any breadth-first search.
  first,
  /// The same, but `depths` then count each item's arcs.
  first_and_count,
  /// By the last arc, which orders the items topologically. It takes those counts back to zero.
  last,
};

/// Confines a search to the arcs that lie on shortest paths.
struct TightArcs {
  /// For each item: see distance_bits.hpp.
  Buffer<const u32> distances;
  u32 least_step = 0;
  Arrival arrival = Arrival::first;
};

class LevelSearch {
 public:
  /// Allocates on `stream`, which may be a recording's. `depths` has `shape.padded_items()`, and gets `kNone` where no
  /// path leads. `parents` is an empty handle, or gets each item's lowest neighbour in the level before.
  LevelSearch(const Stream& stream, const SearchShape& shape, const SearchArcs& arcs, const Buffer<u32>& depths,
              const Buffer<u32>& parents);

  /// A search in the same buffers. The forward view has weights.
  [[nodiscard]] LevelSearch along(const TightArcs& tight) const;

  /// `sources` has a node or `kNone` for each slot.
  void start(const Stream& stream, const Buffer<const u32>& sources) const;
  void turn(const Stream& stream) const;
  /// `start`, and `turn` while the flag is set.
  [[nodiscard]] DeviceLoop loop(const Run& run, const Buffer<const u32>& sources, bool reports_progress) const;

  /// A turn in windows is `advance`, and then a `push` for each that the frontier has arcs in.
  void advance(const Stream& stream) const;
  void push(const Stream& stream, u32 first_arc, const Buffer<const u32>& neighbours) const;

  [[nodiscard]] const Buffer<u32>& flag() const noexcept { return flag_; }
  [[nodiscard]] Buffer<const LevelState> state() const { return state_; }
  /// At the end it has all levels: level `k` lies from `level_starts()[k]` to `level_starts()[k + 1]`.
  [[nodiscard]] Buffer<const Piece> queue() const { return queue_; }
  [[nodiscard]] Buffer<const u32> level_starts() const { return level_starts_; }
  /// The second of the `RowOffsets` that cut the queue's rows.
  [[nodiscard]] const Buffer<const u32>& reverse_offsets() const noexcept;

 private:
  [[nodiscard]] bool may_pull() const;

  SearchShape shape_;
  SearchArcs arcs_;
  std::optional<TightArcs> tight_;
  Buffer<u32> depths_;
  Buffer<u32> parents_;
  Buffer<LevelState> state_;
  Buffer<u32> counters_;
  Buffer<u32> flag_;
  Buffer<Piece> queue_;
  Buffer<u32> level_starts_;
  /// A bit for each item.
  Buffer<u32> has_arcs_in_;
  Buffer<u32> is_reached_;
  /// For the parameters that a kernel does not use.
  Buffer<u32> no_words_;
  Buffer<f32> no_weights_;
};

}  // namespace reprise::graph
