// A group ranks its keys by ballots, orders them in shared memory so that those of one digit leave side by side, and
// finds its places as Adinets and Merrill's Onesweep does, or else in a table that earlier launches made.

#include "primitives/sort/scatter.hpp"

#include <algorithm>
#include <bit>

#include "primitives/carries.hpp"

namespace reprise::primitives {
namespace {

using lang::apply;

// For sm_90, 16 pairs of 32 bits take 80 registers, so three groups fit a multiprocessor. 20 pairs take 128.
constexpr u32 kMostStagedBytes = 40 * 1024;
constexpr u32 kMostItems = 16;
// As many bytes as a tile of pairs. On an H100, 2^26 bare keys take 1.7 ms with this and 6.5 ms with 16.
constexpr u32 kMostBareKeys = 32;
// A row has whole tiles, so long ones would be mostly empty.
constexpr u32 kMostItemsInRows = 8;
constexpr u32 kSerialItems = 64 * 1024;

// Vectors and structs go straight to their places.
bool is_staged(Payload payload, ElementType moved) {
  return payload != Payload::none && moved.lanes == 1 && moved.scalar != ScalarType::structure;
}

/// For each tile and digit, one word: 0, then 1 more than the tile's count, then a flag and the count up to its end.
class DigitBoard {
 public:
  DigitBoard(const Elements& words, const AnyVal& tile) : words_(words), tile_(tile) {}

  void post_count(const AnyVal& digit, const AnyVal& count) const {
    words_.atomic("atomic_exchange", place(tile_, digit), select(tile_ == 0, count | kIsRunning, count + 1));
  }

  /// Waits for the count of `digit` in all earlier tiles, and posts the running count.
  [[nodiscard]] AnyVal look_back(const AnyVal& digit, const AnyVal& count) const {
    const AnyVar total(0);
    const AnyVar left(tile_);
    loop_while([&] { return left.load() != 0; }, [&] { take_window(digit, left, total); });
    words_.atomic("atomic_exchange", place(tile_, digit), (total.load() + count) | kIsRunning);
    return total.load();
  }

 private:
  static constexpr u32 kIsRunning = 1U << 31U;
  // Tiles that a look asks for at once. With 8, sorting pairs took a tenth longer on an H100.
  static constexpr u32 kWindow = 2;

  static AnyVal place(const AnyVal& tile, const AnyVal& digit) { return tile * kDigits + digit + kBoardHeadWords; }

  void take_window(const AnyVal& digit, const AnyVar& left, const AnyVar& total) const {
    AnyVals words;
    for (u32 back = 1; back <= kWindow; ++back) {
      words.push_back(words_.atomic_load(place(max(left.load(), back) - back, digit)));
    }
    AnyVal goes_on = left.load() != 0;
    for (const AnyVal& word : words) {
      const AnyVal is_taken = goes_on & (word != 0);
      const AnyVal is_running = word >= kIsRunning;
      const AnyVal count = apply("wrapping_subtract", {word, select(is_running, kIsRunning, 1)});
      total.store(total.load() + select(is_taken, count, 0));
      left.store(left.load() - select(is_taken, select(is_running, left.load(), 1), 0));
      goes_on = is_taken & !is_running;
    }
  }

  Elements words_;
  AnyVal tile_;
};

// The lanes with this lane's digit. For some bits at a time, each lane finds the lanes whose bits spell its own number,
// and then asks the lane that its bits spell. That takes half the instructions of comparing each bit with its ballot.
AnyVal peers_of(const AnyVal& digit, u32 subgroup_size) {
  // NVRTC tests a bit for a ballot in three instructions if it knows the mask, and otherwise in one.
  const AnyVal hidden_one = min(AnyVal(group_count()), 1);
  const u32 bits_at_once = std::countr_zero(subgroup_size);
  const AnyVal none = AnyVal(0).to(earlier_lanes(subgroup_size).type());
  const AnyVal all = none | (~u64{0} >> (64 - subgroup_size));
  AnyVal peers = all;
  for (u32 first = 0; bits_at_once > 0 && first < kDigitBits; first += bits_at_once) {
    AnyVal spell_own = all;
    for (u32 bit = first; bit < std::min(first + bits_at_once, kDigitBits); ++bit) {
      const AnyVal own_bit = (AnyVal(subgroup_lane()) >> (bit - first)) & 1;
      const AnyVal ones_if_clear = apply("wrapping_subtract", {own_bit.to(all.type()), 1});
      spell_own = spell_own & (ballot((digit & (hidden_one << bit)) != 0, subgroup_size) ^ ones_if_clear);
    }
    peers = peers & subgroup_shuffle(spell_own, digit >> first);
  }
  return peers;
}

// How many keys of this digit the subgroup has seen before this lane's. The last lane of each digit counts for them
// all.
AnyVal rank_in_subgroup(const TileShape& shape, const AnyVal& digit, const Elements& counters, const AnyVal& counter) {
  const AnyVal peers = peers_of(digit, shape.subgroup_size);
  const AnyVal earlier = apply("popcount", {peers & earlier_lanes(shape.subgroup_size)}).to<u32>();
  const AnyVal last = (shape.subgroup_size <= 32 ? 31 : 63) - apply("count_leading_zeros", {peers}).to<u32>();
  const AnyVar seen(0);
  when(AnyVal(subgroup_lane()) == last, [&] { seen.store(counters.atomic("atomic_add", counter, earlier + 1)); });
  return subgroup_shuffle(seen.load(), last) + earlier;
}

/// One of the digits that an invocation keeps the books for.
struct OwnDigit {
  AnyVal digit;
  /// Of the tile's keys, how many have it and how many have a lower one.
  AnyVal count;
  AnyVal start;
};

// Turns each subgroup's count of each digit into the place, in the ordered tile, of the first of those keys.
std::vector<OwnDigit> scan_counters(const TileShape& shape, const Elements& counters,
                                    detail::FunctionRef<void(const OwnDigit&)> on_count) {
  const Fold sum(Combine::add, ScalarType::u32);
  const u32 own_digits = kDigits / shape.group_size;
  std::vector<OwnDigit> digits;
  AnyVals counts;
  for (u32 turn = 0; turn < own_digits; ++turn) {
    const AnyVal digit = AnyVal(local_id()) * own_digits + turn;
    AnyVals by_subgroup;
    for (u32 row = 0; row < shape.subgroups(); ++row) by_subgroup.push_back(counters.load(digit + row * kDigits));
    counts.push_back(sum.all(by_subgroup));
    digits.push_back({digit, counts.back(), {}});
    on_count(digits.back());
  }
  const AnyVal through_lane = sum.through_this_lane(sum.all(counts));
  AnyVal next = SubgroupTotals(sum, shape, through_lane).between(0, subgroup_id()) + (through_lane - sum.all(counts));
  for (OwnDigit& own : digits) {
    own.start = next;
    for (u32 row = 0; row < shape.subgroups(); ++row) {
      const AnyVal count = counters.load(own.digit + row * kDigits);
      counters.store(own.digit + row * kDigits, next);
      next = next + count;
    }
  }
  barrier();
  return digits;
}

/// The arguments of a pass, in its kernel.
struct Move {
  const SortPass& pass;
  const Elements& keys;
  const Elements& values;
  const Elements& sorted_keys;
  const Elements& sorted_values;
  const Elements& places;
  KeyOrder order;
  AnyVal shift;

  [[nodiscard]] bool stages_values() const { return is_staged(pass.payload, values.element()); }
  [[nodiscard]] AnyVal digit(const AnyVal& key) const { return digit_of(order.rank_of(key), shift); }
  [[nodiscard]] detail::Input value(const RowTile& tile, const AnyVal& at) const {
    return pass.payload == Payload::values ? values.get(tile.first + at) : (tile.column + at).input();
  }
};

void scatter_serially(const Move& move, const RowTile& tile) {
  const AnySpan next = AnySpan::shared(ScalarType::u32, kDigits);
  for_range(0, kDigits, 1, [&](const AnyVal& digit) { next.store(digit, move.places.load(tile.entry(digit))); });
  for_range(0, tile.length, 1, [&](const AnyVal& at) {
    const AnyVal key = move.keys.load(tile.first + at);
    const AnyVal digit = move.digit(key);
    const AnyVal place = next.load(digit);
    next.store(digit, place + 1);
    move.sorted_keys.store(place, key);
    if (move.pass.payload != Payload::none) move.sorted_values.set(place, move.value(tile, at));
  });
}

struct Item {
  AnyVal exists;
  /// Its position in the tile.
  AnyVal at;
  AnyVal key;
  /// If it is staged.
  AnyVal value;
  /// The digit in the upper half and the rank in the subgroup in the lower, which spares two registers an item.
  AnyVal ranked;
  AnyVal place;

  [[nodiscard]] AnyVal digit() const { return ranked >> 16; }
};

// Items past the end take the last digit. They are also the last in the tile, so they end up behind every key.
std::vector<Item> rank_items(const Move& move, const RowTile& tile, const Elements& counters) {
  const TileShape& shape = move.pass.shape;
  const AnyVal first = AnyVal(subgroup_id()) * (shape.subgroup_size * shape.items) + subgroup_lane();
  // Each item differs from these by a constant, so it needs no register of its own for either.
  const AnyVal left = max(tile.length, first) - first;
  const AnyVal first_index = (tile.first + first).to<u64>();
  std::vector<Item> items;
  for (u32 ahead = 0; items.size() < shape.items; ahead += shape.subgroup_size) {
    Item& item = items.emplace_back(Item{left > ahead, first + ahead});
    item.key = move.keys.load_if(item.exists, first_index + ahead);
    if (!move.stages_values()) continue;
    item.value = move.pass.payload == Payload::values ? move.values.load_if(item.exists, first_index + ahead)
                                                      : tile.column + item.at;
  }
  for (Item& item : items) {
    const AnyVal digit = select(item.exists, move.digit(item.key), kDigits - 1);
    item.ranked = (digit << 16) + rank_in_subgroup(shape, digit, counters, AnyVal(subgroup_id()) * kDigits + digit);
  }
  barrier();
  return items;
}

void scatter_by_group(const Move& move, const RowTile& tile, const Elements& counters, const DigitBoard& board) {
  const SortPass& pass = move.pass;
  const TileShape& shape = pass.shape;
  std::vector<Item> items = rank_items(move, tile, counters);
  const std::vector<OwnDigit> digits = scan_counters(shape, counters, [&](const OwnDigit& own) {
    if (pass.is_one_pass) board.post_count(own.digit, own.count);
  });

  const AnySpan staged_keys = AnySpan::shared(move.keys.type(), shape.tile_size());
  std::optional<AnySpan> staged_values;
  if (move.stages_values()) staged_values = AnySpan::shared(items.front().value.type(), shape.tile_size());
  for (Item& item : items) {
    item.place = counters.load(AnyVal(subgroup_id()) * kDigits + item.digit()) + (item.ranked & 0xFFFF);
    staged_keys.store(item.place, item.key);
    if (staged_values) staged_values->store(item.place, item.value);
  }

  // From a place in the ordered tile to one in the output.
  const AnySpan distances = AnySpan::shared(ScalarType::u32, kDigits);
  for (const OwnDigit& own : digits) {
    AnyVal place = move.places.load(pass.is_one_pass ? own.digit : tile.entry(own.digit));
    if (pass.is_one_pass) place = place + board.look_back(own.digit, own.count);
    distances.store(own.digit, apply("wrapping_subtract", {place, own.start}));
  }
  barrier();
  const auto output_place = [&](const AnyVal& digit, const AnyVal& place) {
    return apply("wrapping_add", {distances.load(digit), place});
  };
  const auto store = [&](const AnyVal& at) {
    const AnyVal key = staged_keys.load(at);
    const AnyVal place = output_place(move.digit(key), at);
    move.sorted_keys.store(place, key);
    if (staged_values) move.sorted_values.set(place, staged_values->load(at).input());
  };
  const auto store_whole = [&] {
    for (u32 ahead = 0; ahead < shape.tile_size(); ahead += shape.group_size) store(AnyVal(local_id()) + ahead);
  };
  when(tile.length == shape.tile_size(), store_whole,
       [&] { for_range(local_id(), tile.length, shape.group_size, store); });
  if (pass.payload == Payload::none || staged_values) return;
  for (const Item& item : items) {
    when(item.exists,
         [&] { move.sorted_values.set(output_place(item.digit(), item.place), move.value(tile, item.at)); });
  }
}

void scatter_tiles(const SortPass& pass, const ConstElements& keys, const ConstElements& values,
                   const Elements& sorted_keys, const Elements& sorted_values, const ConstElements& places,
                   const Elements& board, const ConstElements& count, const AnyVal& row_length, const AnyVal& flip,
                   const AnyVal& mask, const AnyVal& shift) {
  const Move move{pass, keys, values, sorted_keys, sorted_values, places, {flip, mask}, shift};
  const TileShape& shape = pass.shape;
  if (shape.is_serial()) return scatter_serially(move, RowTile(shape, group_id(), row_length, count));
  const Elements counters = Elements::shared(element_type_of<u32>(), shape.subgroups() * kDigits);
  for (u32 at = 0; at < shape.subgroups() * kDigits; at += shape.group_size) counters.store(AnyVal(local_id()) + at, 0);
  const AnyVal number = pass.is_one_pass ? take_ticket(board) : group_id();
  if (!pass.is_one_pass) barrier();
  const RowTile tile(shape, number, row_length, count);
  return_if(tile.length == 0);
  scatter_by_group(move, tile, counters, DigitBoard(board, number));
}

}  // namespace

RowTile::RowTile(const TileShape& shape, const AnyVal& tile, const AnyVal& row_length, const AnySpan& count)
    : per_row(ceil_div(row_length, shape.tile_size())),
      row(tile / per_row),
      in_row(tile - row * per_row),
      column(in_row * shape.tile_size()),
      first(row * row_length + column),
      length(min(max(counted(row_length, count), column) - column, shape.tile_size())) {}

TileShape sort_shape(const Method& method, const SortJob& job, ElementType moved) {
  const TileShape group = method.group_shape(1);
  const u32 pair_bytes = job.from.keys.type().size_bytes + (is_staged(job.payload, moved) ? moved.size_bytes : 0);
  const u32 other_bytes = (group.subgroups() + 2) * kDigits * static_cast<u32>(sizeof(u32));
  const u32 fit = std::min(kMostStagedBytes, method.shared_bytes - other_bytes) / pair_bytes / group.group_size;
  const bool are_bare = job.payload == Payload::none && method.passes == Passes::one && pair_bytes <= 4;
  const u32 most = are_bare ? kMostBareKeys : kMostItems;
  return method.shape(std::min(fit, job.extent.has_rows ? kMostItemsInRows : most), kSerialItems);
}

void scatter(const Stream& stream, const SortPass& pass, const SortJob& job, const Pairs& from, const Pairs& to,
             const AnyBuffer& places, const AnyBuffer& board, u32 shift) {
  static const KernelFamily kScatterTiles{"sort_scatter", scatter_tiles};
  const Extent& extent = job.extent;
  kScatterTiles.launch(stream, pass, groups(extent.rows * ceil_div(extent.row_length, pass.shape.tile_size())),
                       {from.keys, from.values, overwrite(to.keys), overwrite(to.values), places, board, extent.count,
                        Scalar<u32>(extent.row_length), job.flip, job.mask, shift});
}

}  // namespace reprise::primitives
