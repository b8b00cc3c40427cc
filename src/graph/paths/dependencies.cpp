// Every sum is taken by its own item, over its row, in an order that the row alone decides. So there are no atomic
// sums, and the bits are the same each time.
//
// A level's values are stored only once all its sums are taken. Without weights, the only neighbours that have a value
// by then are those one level away, so a sum needs no look at their depths.

#include "graph/paths/dependencies.hpp"

#include <limits>

#include "graph/kernel_for.hpp"
#include "graph/paths/distance_bits.hpp"

namespace reprise::graph {
namespace {

// The two launches of a level hand it to each other, so that neither reads a word that it writes.
enum Cursor : u32 { kLevelToSum, kLevelToFinish, kCursors };

void begin_sweep(Span<const LevelState> state, Val<u32> goes_down, Span<u32> cursors, Span<u32> flag) {
  cursors[kLevelToSum] = select(goes_down != 0, 0U, state[0].get(&LevelState::depth) - 2);
  flag[0] = 1;
}

Val<PathCount> add_across_lanes(const Val<PathCount>& own, const Val<u32>& lane_bits) {
  Var<PathCount> sum = own;
  for_(0, lane_bits,
       [&](Val<u32> bit) { add_to(sum, subgroup_shuffle(sum.load(), subgroup_lane() ^ (constant(1U) << bit))); });
  return sum.load();
}

// A sum of sums, whose rounding errors stay small however many pieces a hub has.
Val<PathCount> add_pieces(const Span<const PathCount>& sums, const Val<u32>& begin, const Val<u32>& end) {
  constexpr u32 kPiecesPerPart = 256;
  Var<PathCount> sum = sums.load_wide(begin);
  for_(begin + 1, end, kPiecesPerPart, [&](Val<u32> first) {
    Var<PathCount> part;
    for_(first, min(first + kPiecesPerPart, end), [&](Val<u32> position) { add_to(part, sums.load_wide(position)); });
    add_to(sum, part.load());
  });
  return sum.load();
}

template <bool IsWeighted>
void sum_pieces(const Workers& workers, Val<SearchLayout> layout, Span<u32> cursors, Span<const u32> level_starts,
                Span<const Piece> queue, Span<const u32> offsets, Span<const u32> neighbours, Span<const f32> weights,
                Span<const u32> distances, Val<u32> goes_down, Span<const PathCount> values, Span<PathCount> sums) {
  const Val<u32> level = cursors[kLevelToSum];
  if_(workers.is_first_of_all(), [&] { cursors[kLevelToFinish] = level; });
  const Val<u32> lane_bits = layout.get(&SearchLayout::lane_bits);
  workers.share_out(level_starts[level], level_starts[level + 1], lane_bits, [&](const Share& share) {
    const PieceArcs arcs(layout, offsets, queue, share);
    const auto node_before = [&](const Val<u32>& arc) {
      return select(arc > arcs.row_begin, neighbours.load_or(wrapping_subtract(arc, 1U), kNone), kNone);
    };
    Var<PathCount> sum;
    Var<u32> last_node = node_before(arcs.begin);
    arcs.for_each(workers, [&](Val<u32> arc) {
      const Val<u32> node = neighbours[arc];
      const Val<u32> other = arcs.slot_start + node;
      if constexpr (IsWeighted) {
        const Val<u32> own_distance = distances[arcs.item];
        const Val<u32> other_distance = distances[other];
        const auto is_tight = [&](const Val<u32>& at) {
          return extend(select(goes_down != 0, other_distance, own_distance), weights[at],
                        constant(kLeastStepOfCountedPaths)) == select(goes_down != 0, own_distance, other_distance);
        };
        // Of parallel arcs, the first that is tight stands for all.
        if_(is_tight(arc), [&] {
          Var<u32> first = arc;
          while_([&] { return node_before(first) == node && [&] { return !is_tight(first - 1); }; },
                 [&] { first -= 1; });
          if_(node_before(first) != node, [&] { add_to(sum, values.load_wide(other)); });
        });
      } else {
        if (!workers.is_serial()) last_node = node_before(arc);
        if_(node != last_node, [&] { add_to(sum, values.load_wide(other)); });
        last_node = node;
      }
    });
    if (!workers.is_serial()) sum = add_across_lanes(sum.load(), lane_bits);
    if_(share.is_own & ((local_id() & (arcs.lanes - 1)) == 0), [&] { sums.store_wide(share.position, sum.load()); });
  });
}

void finish_level(const Workers& workers, Val<SearchLayout> layout, Span<const LevelState> state, Span<u32> cursors,
                  Span<const u32> level_starts, Span<const Piece> queue, Span<const u32> offsets,
                  Span<const u32> reverse_offsets, Span<const PathCount> sums, Val<u32> goes_down, Val<f32> end_share,
                  Span<PathCount> counts, Span<PathCount> shares, Span<f32> dependencies, Span<u32> flag) {
  const Val<u32> level = cursors[kLevelToFinish];
  if_(workers.is_first_of_all(), [&] {
    cursors[kLevelToSum] = select(goes_down != 0, level + 1, wrapping_subtract(level, 1U));
    flag[0] = cast<u32>(select(goes_down != 0, level + 2 < state[0].get(&LevelState::depth), level > 0));
  });
  const auto finish = [&](const Val<u32>& item, const Val<PathCount>& sum) {
    const auto count = [&] {
      counts.store_wide(item, select(level == 0, constant(PathCount{.digits = 1}), normalised(sum)));
    };
    const auto share = [&] {
      const Val<PathCount> paths = counts.load_wide(item);
      const Val<f32> dependency = multiply(paths, sum);
      shares.store_wide(item, divide(dependency + 1, paths));
      dependencies[item] = select(level == 0, dependency * end_share, dependency + end_share);
    };
    if_(goes_down != 0, count, share);
  };
  workers.share_out(level_starts[level], level_starts[level + 1], constant(0U), [&](const Share& share) {
    const Val<Piece> piece = queue.load_wide(share.position);
    if_(share.is_own & (piece[1] == 0), [&] {
      const Val<u32> piece_count = RowOffsets{offsets, reverse_offsets}.piece_count(layout, node_of(layout, piece[0]));
      finish(piece[0], add_pieces(sums, share.position, share.position + piece_count));
    });
  });
}

}  // namespace

Dependencies::Dependencies(const Run& run, const SearchShape& shape, const SearchArcs& arcs,
                           const Buffer<const u32>& sources, bool counts_ends) {
  const Stream& stream = run.stream();
  const bool is_weighted = static_cast<bool>(arcs.forward.weights);
  const Buffer<u32> depths = stream.alloc<u32>(shape.padded_items());
  const LevelSearch levels(stream, shape, arcs, depths, {});
  if (is_weighted) {
    buckets_.emplace(run, shape, arcs.forward, sources, BucketSearch::Options{.least_step = kLeastStepOfCountedPaths});
    distances_ = buckets_->distances();
    for (const Arrival arrival : {Arrival::first_and_count, Arrival::last}) {
      loops_.push_back(levels.along({distances_, kLeastStepOfCountedPaths, arrival}).loop(run, sources, false));
    }
  } else {
    distances_ = depths;
    loops_.push_back(levels.loop(run, sources, false));
  }

  const Buffer<const u32> distances = distances_;
  const Buffer<PathCount> counts = counts_ = stream.alloc<PathCount>(shape.layout.item_count);
  const Buffer<PathCount> shares = shares_ = stream.alloc<PathCount>(shape.layout.item_count);
  const Buffer<f32> dependencies = dependencies_ = stream.alloc<f32>(shape.layout.item_count);
  const Buffer<PathCount> sums = stream.alloc<PathCount>(shape.layout.most_pieces);
  const Buffer<u32> cursors = stream.alloc<u32>(u32{kCursors});
  const Buffer<u32> flag = stream.alloc<u32>(1);
  const Buffer<const f32> no_weights = stream.alloc<f32>(0);
  const auto& sum_kernel = is_weighted ? kernel_for<sum_pieces<true>>("sweep_sum_weighted", shape)
                                       : kernel_for<sum_pieces<false>>("sweep_sum", shape);
  for (const u32 goes_down : {1U, 0U}) {
    const DeviceCsr rows = goes_down != 0 ? arcs.reverse : arcs.forward;
    const Buffer<PathCount> values = goes_down != 0 ? counts : shares;
    const auto start = [=](const Stream& s) {
      s.fill(values, PathCount{});
      if (goes_down == 0) s.fill(dependencies, 0.0F);
      s.launch(kernel_for<begin_sweep>("sweep_begin"), threads(1), levels.state(), goes_down, cursors, flag);
    };
    const auto turn = [=](const Stream& s) {
      s.launch(sum_kernel, groups(shape.groups), shape.layout, cursors, levels.level_starts(), levels.queue(),
               rows.offsets, rows.neighbours, is_weighted ? rows.weights : no_weights, distances, goes_down, values,
               sums);
      s.launch(kernel_for<finish_level>("sweep_finish", shape), groups(shape.groups), shape.layout, levels.state(),
               cursors, levels.level_starts(), levels.queue(), arcs.forward.offsets, arcs.reverse.offsets, sums,
               goes_down, counts_ends ? 1.0F : 0.0F, counts, shares, dependencies, flag);
    };
    loops_.emplace_back(
        run, LoopOptions{.max_turns = std::numeric_limits<u32>::max(), .flag = flag, .reports_progress = false}, start,
        turn);
  }
}

void Dependencies::run() const {
  if (buckets_) buckets_->run();
  for (const DeviceLoop& loop : loops_) loop.run();
}

}  // namespace reprise::graph
