#include "distributed/dealt_tiles.hpp"

#include <reprise/kernel.hpp>

#include <algorithm>
#include <bit>

#include "distributed/dealt_rows.hpp"

namespace reprise::distributed {
namespace {

using graph::kTileLanes;
using graph::Tile;

/// Where a tile's sums lie among those that were gathered, and where they belong.
struct Move {
  u32 from;
  u32 to;
  u32 count;
};

void put_in_order(Span<const Move> moves, Span<const f32> gathered, Span<f32> sums) {
  const Val<Move> move = moves[group_id()];
  for_(local_id(), move.get(&Move::count), group_size(),
       [&](Val<u32> at) { sums[move.get(&Move::to) + at] = gathered[move.get(&Move::from) + at]; });
}

// A tile of long rows has few sums, and a CPU pays for each vector of a group that finds nothing to move.
auto ordering_kernel(const DeviceInfo& device) {
  const u32 lanes = device.kind == DeviceKind::cpu ? device.subgroup_size : kTileLanes;
  return Kernel{"put_sums_in_order", put_in_order, {.group_size = {lanes}}};
}

/// What a tile has for a row: all of it, or a piece of a hub.
struct Stretch {
  u32 row;
  u32 offset;
  u32 length;
};

class Deal {
 public:
  Deal(const Ranks& ranks, const graph::RowLayout& layout) : ranks_(ranks), layout_(layout) {
    for (u32 hub = 0; hub < layout.hub_count; ++hub) {
      for (u64 offset = 0; offset < layout.lengths[hub]; offset += graph::kPieceLength) {
        pieces_.push_back({hub, static_cast<u32>(offset),
                           static_cast<u32>(std::min<u64>(graph::kPieceLength, layout.lengths[hub] - offset))});
      }
    }
    const u32 sum_count = layout.piece_count + layout.row_count;
    const std::vector<Tile> tiles = graph::plan_tiles(sum_count, [&](u32 index) { return stretch(index).length; });
    std::vector<u64> filled(ranks.size());
    for (std::size_t index = 0; index < tiles.size(); ++index) {
      const Tile& tile = tiles[index];
      u64& first_sum = filled[index % ranks.size()];
      const u32 count = std::min(kTileLanes >> tile.lane_bits, sum_count - tile.first_row);
      moves.push_back({static_cast<u32>(first_sum), tile.first_row, count});
      if (index % ranks.size() == ranks.rank()) {
        const u32 first_step = own_tiles.empty() ? 0 : own_tiles.back().end_step;
        own_tiles.push_back(
            {first_step, first_step + (tile.end_step - tile.first_step), static_cast<u32>(first_sum), tile.lane_bits});
      }
      first_sum += count;
    }
    own_count = static_cast<u32>(filled[ranks.rank()]);
    if (std::ranges::max(filled) * ranks.size() > std::numeric_limits<u32>::max()) {
      throw Error(ErrorCode::too_large, "pagerank: expected under 2^32 rows with padding, found more");
    }
    part_count = static_cast<u32>(std::ranges::max(filled));
    for (std::size_t index = 0; index < moves.size(); ++index) moves[index].from += index % ranks.size() * part_count;
  }

  /// Sends what `row` gives for this rank's rows to their tiles' ranks, calls `drop`, and tiles what has come here.
  graph::Tiling tile(detail::FunctionRef<std::span<const u32>(u32)> row, detail::FunctionRef<void()> drop,
                     u32 padding) const {
    std::vector<u64> counts(ranks_.size());
    for_each_stretch([&](u32 tile_rank, u32 row_rank, Stretch each) {
      if (row_rank == ranks_.rank()) counts[tile_rank] += each.length;
    });
    std::vector<std::vector<u32>> boxes(ranks_.size());
    for (u32 rank = 0; rank < ranks_.size(); ++rank) boxes[rank].reserve(counts[rank]);
    for_each_stretch([&](u32 tile_rank, u32 row_rank, Stretch each) {
      if (row_rank != ranks_.rank()) return;
      const std::span<const u32> values = row(each.row).subspan(each.offset, each.length);
      boxes[tile_rank].insert(boxes[tile_rank].end(), values.begin(), values.end());
    });
    drop();
    boxes = ranks_.deliver(std::move(boxes));

    std::vector<std::span<const u32>> unread(boxes.begin(), boxes.end());
    std::vector<std::span<const u32>> own_rows;
    own_rows.reserve(own_count);
    for_each_stretch([&](u32 tile_rank, u32 row_rank, Stretch each) {
      if (tile_rank != ranks_.rank()) return;
      own_rows.push_back(unread[row_rank].first(each.length));
      unread[row_rank] = unread[row_rank].subspan(each.length);
    });
    return graph::fill_tiles(own_tiles, own_count, [&](u32 index) { return own_rows[index]; }, padding);
  }

  std::vector<Move> moves;
  std::vector<Tile> own_tiles;
  /// The sums that this rank makes, and the most that any does.
  u32 own_count = 0;
  u32 part_count = 0;

 private:
  [[nodiscard]] Stretch stretch(u32 index) const {
    if (index < layout_.piece_count) return pieces_[index];
    const u32 row = index - layout_.piece_count;
    return {row, 0, row < layout_.hub_count ? 0 : layout_.lengths[row]};
  }

  template <class Visit>
  void for_each_stretch(Visit visit) const {
    const u32 rank_count = ranks_.size();
    for (std::size_t tile = 0; tile < moves.size(); ++tile) {
      for (u32 index = moves[tile].to; index < moves[tile].to + moves[tile].count; ++index) {
        const Stretch each = stretch(index);
        visit(static_cast<u32>(tile % rank_count), each.row % rank_count, each);
      }
    }
  }

  const Ranks& ranks_;
  const graph::RowLayout& layout_;
  std::vector<Stretch> pieces_;
};

}  // namespace

graph::IncomingSums deal_tiles(const Ranks& ranks, const graph::Run& run, Share share, bool with_weights) {
  DealtRows rows(ranks, std::move(share), with_weights);
  graph::SomeTiles some{.rows = graph::lay_out_rows({.row_of_node = std::move(rows.row_of_node),
                                                     .lengths = std::move(rows.lengths),
                                                     .out_degrees = std::move(rows.out_degrees)})};
  const Deal deal(ranks, some.rows.layout);
  graph::Tiling entries =
      deal.tile([&](u32 row) { return rows.sources(row); }, [&] { rows.drop_sources(); }, graph::kNoEntry);
  some.rows.entries = graph::HostArray::own(std::move(entries.entries), entries.entry_count);
  if (with_weights) {
    graph::Tiling weights =
        deal.tile([&](u32 row) { return rows.weights(row); }, [&] { rows.drop_weights(); }, std::bit_cast<u32>(0.0F));
    some.weights = graph::HostArray::own<f32>(std::move(weights.entries), weights.entry_count);
    for (const f64 weight : rows.out_weights) some.divisors.push_back(weight > 0 ? 1 : 0);
  }
  // Only planning needed them.
  some.rows.layout.lengths = std::vector<u32>();
  some.rows.layout.tiles = deal.own_tiles;

  const Stream& stream = run.stream();
  const Buffer<const Move> moves = stream.upload(deal.moves);
  const Buffer<f32> gathered = stream.alloc<f32>(u64{deal.part_count} * ranks.size());
  const Buffer<f32> part = gathered.slice(u64{deal.part_count} * ranks.rank(), deal.part_count);
  stream.fill(part, 0.0F);
  some.own_sums = part.slice(0, deal.own_count);
  some.gather = [&ranks, moves, gathered, part, order = ordering_kernel(stream.device().info())](
                    const Stream& on, const Buffer<f32>& sums) {
    ranks.communicator().all_gather(on, part, gathered);
    on.launch(order, groups(moves.size()), moves, gathered, overwrite(sums));
  };
  return {run, std::move(some)};
}

}  // namespace reprise::distributed
