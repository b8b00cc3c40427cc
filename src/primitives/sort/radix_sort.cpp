#include "primitives/fold.hpp"
#include "primitives/sort/scatter.hpp"

namespace reprise::primitives {
namespace {

struct CountRecipe {
  TileShape shape;
  /// How many digits of each key are counted.
  u32 digits;

  friend bool operator==(const CountRecipe&, const CountRecipe&) = default;
};

// Counts the keys from `begin` to just before `end`, and then calls `use(counter, count)` for each counter.
void count_digits(const CountRecipe& recipe, const AnySpan& keys, const AnyVal& begin, const AnyVal& end,
                  const KeyOrder& order, const AnyVal& shift,
                  detail::FunctionRef<void(const AnyVal&, const AnyVal&)> use) {
  const TileShape& shape = recipe.shape;
  const u32 counter_total = recipe.digits * kDigits;
  const Elements counters = Elements::shared(element_type_of<u32>(), counter_total);
  const AnyVal self = local_id();
  for_range(self, counter_total, shape.group_size, [&](const AnyVal& counter) { counters.store(counter, 0); });
  barrier();
  for_strided(keys, begin + self, end, shape.group_size, [&](const AnyVals& batch) {
    for (const AnyVal& key : batch) {
      const AnyVal rank = order.rank_of(key);
      for (u32 digit = 0; digit < recipe.digits; ++digit) {
        const AnyVal counter = digit_of(rank, shift + digit * kDigitBits) + digit * kDigits;
        if (shape.is_serial()) {
          counters.store(counter, counters.load(counter) + 1);
        } else {
          counters.atomic("atomic_add", counter, 1);
        }
      }
    }
  });
  barrier();
  for_range(self, counter_total, shape.group_size,
            [&](const AnyVal& counter) { use(counter, counters.load(counter)); });
}

void count_all_digits(const CountRecipe& recipe, const ConstElements& keys, const Elements& counts,
                      const ConstElements& count, const AnyVal& flip, const AnyVal& mask) {
  const AnyVal size = counted(keys.size().to<u32>(), count);
  const AnyVal length = ceil_div(ceil_div(size, group_count()), recipe.shape.group_size) * recipe.shape.group_size;
  const AnyVal begin = AnyVal(group_id()) * length;
  count_digits(recipe, keys, begin, min(begin + length, size), {flip, mask}, AnyVal(0).to<u32>(),
               [&](const AnyVal& counter, const AnyVal& seen) {
                 when(seen != 0, [&] { counts.atomic("atomic_add", counter, seen); });
               });
}

void count_in_tiles(const CountRecipe& recipe, const ConstElements& keys, const Elements& counts,
                    const ConstElements& count, const AnyVal& row_length, const AnyVal& flip, const AnyVal& mask,
                    const AnyVal& shift) {
  const RowTile tile(recipe.shape, group_id(), row_length, count);
  count_digits(recipe, keys, tile.first, tile.first + tile.length, {flip, mask}, shift,
               [&](const AnyVal& digit, const AnyVal& seen) { counts.store(tile.entry(digit), seen); });
}

Pairs alloc_pairs(const Stream& stream, const SortJob& job, ElementType value_type) {
  const Scalar<u64>& size = job.extent.size;
  return {stream.alloc(job.to.keys.type(), size),
          stream.alloc(value_type, job.payload == Payload::none ? Scalar<u64>() : size)};
}

}  // namespace

void radix_sort(const Stream& stream, const Method& method, const SortJob& job) {
  const Extent& extent = job.extent;
  const u32 passes = (job.key_bits + kDigitBits - 1) / kDigitBits;
  // Indices travel as `u32`, and only the last pass widens them.
  const ElementType moved = job.payload == Payload::values ? job.to.values.type() : element_type_of<u32>();
  const TileShape shape = sort_shape(method, job, moved);
  const Scalar<u64> tiles = extent.rows * ceil_div(extent.row_length, shape.tile_size());
  const bool is_one_pass = method.passes == Passes::one && !extent.has_rows;

  // In one pass: the first place of each digit for each pass, then each pass's board. Otherwise: one pass's places.
  const Scalar<u64> board_words = tiles * kDigits + kBoardHeadWords;
  const Buffer<u32> words = stream.alloc<u32>(is_one_pass ? (board_words + kDigits) * passes : tiles * kDigits);
  if (is_one_pass) {
    static const KernelFamily kCountAllDigits{"sort_count_all", count_all_digits};
    const Buffer<u32> counts = words.slice(0, passes * kDigits);
    stream.fill(words, 0U);
    kCountAllDigits.launch(stream, {shape, passes}, groups(min(tiles, method.full_groups)),
                           {job.from.keys, counts, extent.count, job.flip, job.mask});
    scan(stream, method, ScanKind::exclusive, counts, counts, {.row_length = kDigits});
  }

  // No pass both reads the input and writes the output, which may be the same buffers.
  Pairs to = alloc_pairs(stream, job, passes == 1 ? job.to.values.type() : moved);
  Pairs spare = passes > 2 ? alloc_pairs(stream, job, moved) : Pairs();
  Pairs from = job.from;
  for (u32 digit = 0; digit < passes; ++digit) {
    if (digit > 0 && digit + 1 == passes) to = job.to;
    const Payload payload = digit > 0 && job.payload == Payload::indices ? Payload::values : job.payload;
    const u32 shift = digit * kDigitBits;
    if (is_one_pass) {
      scatter(stream, {shape, payload, true}, job, from, to, words.slice(digit * kDigits, kDigits),
              words.slice(board_words * digit + passes * kDigits, board_words), shift);
    } else {
      static const KernelFamily kCountInTiles{"sort_count", count_in_tiles};
      kCountInTiles.launch(
          stream, {shape, 1}, groups(tiles),
          {from.keys, overwrite(words), extent.count, Scalar<u32>(extent.row_length), job.flip, job.mask, shift});
      scan(stream, method, ScanKind::exclusive, words, words, {});
      scatter(stream, {shape, payload, false}, job, from, to, words, words.slice(0, 0), shift);
    }
    from = to;
    std::swap(to, spare);
  }
  if (passes > 1) return;
  stream.copy(from.keys, job.to.keys);
  if (job.payload != Payload::none) stream.copy(from.values, job.to.values);
}

}  // namespace reprise::primitives
