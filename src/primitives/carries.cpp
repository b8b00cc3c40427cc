#include "primitives/carries.hpp"

#include "ir/types.hpp"

namespace reprise::primitives {
namespace {

/// The totals that the tiles of one pass post for each other, in a tree whose fan-out is the subgroup size: those of
/// tiles, those of batches of tiles, and the running total after each batch of batches. A tile's carry is a fixed set
/// of them, so a float sum has the same bits however the groups are timed, and no long chain of waits can form.
class Board {
 public:
  static constexpr u32 kLevels = 3;
  // The tickets' counter has a cache line to itself.
  static constexpr u32 kFirstWord = 16;
  /// Each word has 32 bits of a total and a flag, so that one atomic carries both and no fence is needed.
  static u32 words_for(ScalarType type) { return ir::size_bytes(type) / 4; }

  Board(const Elements& words, const Fold& fold, u32 fan_out) : words_(words), fold_(fold), fan_out_(fan_out) {}

  /// The carry's row began in `first_tile`, and `starts_row` tells whether another begins in `tile`.
  [[nodiscard]] AnyVal exchange(const AnyVal& tile, const AnyVal& total, const AnyVal& first_tile,
                                const AnyVal& starts_row) const {
    const AnyVal is_first = AnyVal(local_id()) == 0;
    const auto post_if_last_of = [&](u32 level, u32 tiles, const AnyVal& before) {
      when(is_first & (tile % tiles == tiles - 1),
           [&] { post(level, tile / tiles, select(starts_row, total, fold_(before, total))); });
    };
    when(is_first, [&] { post(0, tile, total); });
    const AnySpan sums = AnySpan::shared(fold_.type(), 2);
    const AnyVal subgroup = subgroup_id();
    when(subgroup < 2, [&] {
      const AnyVal sum = fold_.over_subgroup(own_term(subgroup, tile, first_tile));
      post_if_last_of(1, fan_out_, sum);
      sums.store_if(AnyVal(subgroup_lane()) == 0, subgroup, sum);
    });
    barrier();
    const AnyVal carry = fold_(sums.load(1), sums.load(0));
    post_if_last_of(2, fan_out_ * fan_out_, carry);
    return carry;
  }

 private:
  // Subgroup 0 has a lane for each earlier tile of the batch, and subgroup 1 for each earlier batch. The latter's last
  // lane is then spare, and takes the running total.
  [[nodiscard]] AnyVal own_term(const AnyVal& subgroup, const AnyVal& tile, const AnyVal& first_tile) const {
    const AnyVal lane = subgroup_lane();
    const AnyVal own = select(subgroup == 0, tile, tile / fan_out_);
    const AnyVal sibling = own - own % fan_out_ + lane;
    const AnyVal takes_running = (subgroup == 1) & (lane == fan_out_ - 1);
    const AnyVal entries = select(takes_running, own / fan_out_, sibling + 1);
    const AnyVal tiles_each = select(takes_running, fan_out_ * fan_out_, select(subgroup == 0, 1, fan_out_));
    const AnyVar term(fold_.identity());
    when((takes_running | (sibling < own)) & (entries * tiles_each > first_tile),
         [&] { term.store(wait_for(select(takes_running, 2, subgroup), entries - 1)); });
    return term.load();
  }

  [[nodiscard]] AnyVal place(const AnyVal& level, const AnyVal& index) const {
    return (level * AnyVal(group_count()) + index) * words_for(fold_.type()) + kFirstWord;
  }

  void post(u32 level, const AnyVal& index, const AnyVal& total) const {
    const AnyVal bits = bit_cast(ir::unsigned_of_size(ir::size_bytes(fold_.type())), total).to<u64>();
    for (u32 word = 0; word < words_for(fold_.type()); ++word) {
      words_.atomic("atomic_exchange", place(level, index) + word, (bits >> 32 * word).to<u32>().to<u64>() | kPosted);
    }
  }

  [[nodiscard]] AnyVal wait_for(const AnyVal& level, const AnyVal& index) const {
    const AnyVal first = place(level, index);
    const AnyVar bits(AnyVal(0).to<u64>());
    const auto is_missing = [&] {
      AnyVal posted = kPosted;
      AnyVal value = 0;
      for (u32 word = 0; word < words_for(fold_.type()); ++word) {
        const AnyVal seen = words_.atomic_load(first + word);
        posted = seen & posted;
        value = (seen.to<u32>().to<u64>() << 32 * word) | value;
      }
      bits.store(value);
      return posted == 0;
    };
    loop_while(is_missing, [] { detail::trace::statement("continue", {}); });
    return bit_cast(fold_.type(), bits.load().to(ir::unsigned_of_size(ir::size_bytes(fold_.type()))));
  }

  static constexpr u64 kPosted = u64{1} << 32U;
  Elements words_;
  Fold fold_;
  u32 fan_out_;
};

// There is a total for each run but the last.
AnyVal run_length(u32 tile_size, const AnyVal& size, const Elements& totals) {
  return max(ceil_div(ceil_div(size, tile_size), totals.size().to<u32>() + 1), 1) * tile_size;
}

AnyVal row_start(bool has_rows, const AnyVal& element, const AnyVal& row_length) {
  return has_rows ? element - element % row_length : AnyVal(0).to<u32>();
}

struct TotalsRecipe {
  TileShape shape;
  u32 tile_size;
  Combine combine;
  bool has_rows;

  friend bool operator==(const TotalsRecipe&, const TotalsRecipe&) = default;
};

void total_runs(const TotalsRecipe& recipe, const ConstElements& values, const Elements& totals,
                const ConstElements& count, const AnyVal& row_length) {
  const AnyVal size = counted(values.size().to<u32>(), count);
  const AnyVal length = run_length(recipe.tile_size, size, totals);
  const AnyVal begin = AnyVal(group_id()) * length;
  const AnyVal last_row = row_start(recipe.has_rows, begin + length - 1, row_length);
  const AnyVal total =
      Fold(recipe.combine, values.type()).range(recipe.shape, values, max(begin, last_row), min(begin + length, size));
  totals.store_if(AnyVal(local_id()) == 0, group_id(), total);
}

}  // namespace

Carries prepare_carries(const Stream& stream, const Method& method, const TileShape& shape, Combine combine,
                        const AnyBuffer& values, const Extent& extent) {
  const ScalarType type = accumulator_of(values.type().scalar);
  const Scalar<u64> tiles = max(ceil_div(extent.size, shape.tile_size()), 1);
  const bool is_one_tile = tiles.is_known() && tiles.value() == 1;
  if (method.passes == Passes::one && !is_one_tile) {
    const Buffer<u64> board = stream.alloc<u64>(tiles * (Board::kLevels * Board::words_for(type)) + Board::kFirstWord);
    stream.fill(board, u64{0});
    return {{shape, true, extent.has_rows}, tiles, board};
  }
  const Scalar<u64> runs = min(tiles, method.full_groups);
  const AnyBuffer totals = stream.alloc(ir::element_type(type), runs - 1);
  if (!is_one_tile) {
    static const KernelFamily kTotalRuns{"total_runs", total_runs};
    kTotalRuns.launch(stream, {method.group_shape(1), shape.tile_size(), combine, extent.has_rows}, groups(runs - 1),
                      {values, overwrite(totals), extent.count, Scalar<u32>(extent.row_length)});
  }
  return {{shape, false, extent.has_rows}, runs, totals};
}

Run own_run(const Tiling& tiling, const Fold& fold, const Elements& carries, const AnyVal& size,
            const AnyVal& row_length) {
  const AnyVal length = run_length(tiling.shape.tile_size(), size, carries);
  const AnyVal begin = AnyVal(group_id()) * length;
  const AnyVal first_run = row_start(tiling.has_rows, begin, row_length) / length;
  return {begin, min(begin + length, size), fold.range(tiling.shape, carries, first_run, group_id())};
}

void for_own_tiles(const Tiling& tiling, const Fold& fold, const Elements& carries, const AnyVal& size,
                   const AnyVal& row_length, detail::FunctionRef<void(const OwnTile&)> body) {
  const u32 tile_size = tiling.shape.tile_size();
  const auto starts_row = [&](const AnyVal& first) {
    return row_start(tiling.has_rows, first + (tile_size - 1), row_length) >= first;
  };
  if (tiling.is_one_pass) {
    const AnyVal tile = take_ticket(carries);
    const AnyVal first = tile * tile_size;
    return_if(first >= size);
    const auto exchange = [&](const AnyVal& total) {
      const AnyVal first_tile = row_start(tiling.has_rows, first, row_length) / tile_size;
      return Board(carries, fold, tiling.shape.subgroup_size).exchange(tile, total, first_tile, starts_row(first));
    };
    return body({first, min(size - first, tile_size), exchange});
  }
  const Run run = own_run(tiling, fold, carries, size, row_length);
  const AnyVar carry(run.carry);
  for_range(run.begin, run.end, tile_size, [&](const AnyVal& first) {
    const auto exchange = [&](const AnyVal& total) {
      const AnyVal before = carry.load();
      carry.store(select(starts_row(first), total, fold(before, total)));
      // As in one pass, so that bodies need not tell the two apart.
      barrier();
      return before;
    };
    body({first, min(size - first, tile_size), exchange});
  });
}

AnyVal take_ticket(const Elements& counters) {
  const AnySpan ticket = AnySpan::shared(ScalarType::u32, 1);
  when(AnyVal(local_id()) == 0, [&] { ticket.store(0, counters.atomic("atomic_add", 0, 1).to<u32>()); });
  barrier();
  return ticket.load(0);
}

}  // namespace reprise::primitives
