// A key's place is the number of keys in its row that come before it. For a short row, counting those is less work than
// the passes of a radix sort, and it takes one launch.

#include "ir/types.hpp"
#include "primitives/sort/digits.hpp"

namespace reprise::primitives {
namespace {

constexpr u32 kGroupSize = 256;
// A CPU's radix passes cost less for each row.
constexpr u32 kLongestSerialRow = 64;

struct Recipe {
  TileShape shape;
  Payload payload;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

// A group has whole rows, and reads them before it writes any, so the sort may be in place.
void place_keys(const Recipe& recipe, const ConstElements& keys, const ConstElements& values,
                const Elements& sorted_keys, const Elements& sorted_values, const ConstElements& count,
                const AnyVal& rows, const AnyVal& row_length, const AnyVal& flip, const AnyVal& mask) {
  const AnyVal length = counted(row_length, count);
  return_if(length == 0);
  const AnyVal per_group = kGroupSize / length * length;
  const AnyVal first = AnyVal(group_id()) * per_group;
  const AnyVal elements = min(per_group, rows * length - first);
  // Spare invocations repeat the last one's loads.
  const AnyVal self = min(AnyVal(local_id()), elements - 1);
  const AnyVal column = self % length;
  const AnyVal key = keys.load(first + self);
  const detail::Input value = recipe.payload == Payload::values ? values.get(first + self) : column.input();
  const AnyVal rank = KeyOrder{flip, mask}.rank_of(key);
  const AnySpan ranks = AnySpan::shared(rank.type(), kGroupSize);
  ranks.store(local_id(), rank);
  barrier();
  return_if(AnyVal(local_id()) >= elements);

  const AnyVal row = self - column;
  const AnyVar place(first + row);
  for_range(0, length, 1, [&](const AnyVal& other_column) {
    const AnyVal other = ranks.load(row + other_column);
    place.store(place.load() + ((other < rank) | ((other == rank) & (other_column < column))).to<u32>());
  });
  sorted_keys.store(place.load(), key);
  if (recipe.payload != Payload::none) sorted_values.set(place.load(), value);
}

}  // namespace

u32 longest_short_row(const Method& method) { return method.passes == Passes::serial ? kLongestSerialRow : kGroupSize; }

void sort_short_rows(const Stream& stream, const SortJob& job) {
  static const KernelFamily kPlaceKeys{"sort_short_rows", place_keys};
  const Extent& extent = job.extent;
  const Scalar<u64> rows_per_group = max(kGroupSize / max(extent.row_length, 1), 1);
  kPlaceKeys.launch(stream, {{kGroupSize}, job.payload}, groups(ceil_div(extent.rows, rows_per_group)),
                    {job.from.keys, job.from.values, overwrite(job.to.keys), overwrite(job.to.values), extent.count,
                     Scalar<u32>(extent.rows), Scalar<u32>(extent.row_length), job.flip, job.mask});
}

}  // namespace reprise::primitives
