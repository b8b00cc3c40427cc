#include <algorithm>

#include "ir/types.hpp"
#include "primitives/carries.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

// Four such tiles fit a multiprocessor, which keeps more than twice the bytes in flight that an H100's memory needs.
constexpr u32 kTileBytes = 32 * 1024;
constexpr u32 kMostItems = 31;
constexpr u32 kOtherSharedBytes = 256;
constexpr u32 kSerialItems = 16 * 1024;

struct Recipe : Tiling {
  Combine combine;
  ScanKind kind;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

/// Walks along consecutive elements with their running total, which starts again at each row.
class Walker {
 public:
  /// `column` is the first element's position in its row.
  Walker(const Recipe& recipe, const Fold& fold, const AnyVal& row_length, const AnyVal& column, const AnyVal& carry)
      : recipe_(recipe), fold_(fold), row_length_(row_length), column_(column), total_(carry) {}

  /// Gives the scan's result for `element`.
  AnyVal step(const AnyVal& element) const {
    AnyVal before = total_.load();
    if (recipe_.has_rows) {
      const AnyVal column = column_.load();
      before = select(column == 0, fold_.identity(), before);
      column_.store(select(column + 1 == row_length_, 0, column + 1));
    }
    const AnyVal after = fold_(before, element.to(fold_.type()));
    total_.store(after);
    return recipe_.kind == ScanKind::inclusive ? after : before;
  }
  [[nodiscard]] AnyVal total() const { return total_.load(); }

 private:
  Recipe recipe_;
  Fold fold_;
  AnyVal row_length_;
  AnyVar column_;
  AnyVar total_;
};

// Neighbouring invocations move neighbouring elements, and a whole tile has all its loads in flight at once.
void load_tile(const TileShape& shape, const Fold& fold, const OwnTile& tile, const AnySpan& from, const AnySpan& to) {
  const AnyVal self = local_id();
  const auto whole = [&] {
    const AnyVal first = (tile.first + self).to<u64>();
    AnyVals elements;
    for (u32 item = 0; item < shape.items; ++item) elements.push_back(from.load(first + item * shape.group_size));
    for (u32 item = 0; item < shape.items; ++item)
      to.store(self + item * shape.group_size, elements[item].to(to.type()));
  };
  when(tile.length == shape.tile_size(), whole, [&] {
    for_range(self, shape.tile_size(), shape.group_size, [&](const AnyVal& at) {
      const AnyVal element = from.load_if(at < tile.length, tile.first + at).to(to.type());
      to.store(at, select(at < tile.length, element, fold.identity()));
    });
  });
}

void store_tile(const TileShape& shape, const OwnTile& tile, const AnySpan& from, const AnySpan& to) {
  const AnyVal self = local_id();
  const auto whole = [&] {
    const AnyVal first = (tile.first + self).to<u64>();
    for (u32 item = 0; item < shape.items; ++item) {
      to.store(first + item * shape.group_size, from.load(self + item * shape.group_size).to(to.type()));
    }
  };
  when(tile.length == shape.tile_size(), whole, [&] {
    for_range(self, tile.length, shape.group_size,
              [&](const AnyVal& at) { to.store(tile.first + at, from.load(at).to(to.type())); });
  });
}

// An inclusive scan over the lanes, in which each takes only the `reach` lanes before it.
AnyVal scan_lanes(const Fold& fold, u32 subgroup_size, AnyVal value, const AnyVal& reach) {
  const AnyVal lane = subgroup_lane();
  for (u32 distance = 1; distance < subgroup_size; distance *= 2) {
    const AnyVal behind = subgroup_shuffle(value, max(lane, distance) - distance);
    value = select(min(lane, reach) >= distance, fold(behind, value), value);
  }
  return value;
}

// Each invocation walks its own consecutive items twice: for their total, and then from its carry for the results.
void scan_tile(const Recipe& recipe, const Fold& fold, const OwnTile& tile, const AnySpan& staged,
               const AnyVal& row_length) {
  const TileShape& shape = recipe.shape;
  const AnyVal own = AnyVal(local_id()) * shape.items;
  const auto column_of = [&](const AnyVal& at) {
    return recipe.has_rows ? (tile.first + at) % row_length : tile.first + at;
  };
  const auto subgroup_of_row_start = [&](const AnyVal& at) {
    return recipe.has_rows ? (at - min(column_of(at), at)) / (shape.items * shape.subgroup_size) : AnyVal(0);
  };
  const AnyVal column = column_of(own);

  const Walker summing(recipe, fold, row_length, column, fold.identity());
  for (u32 item = 0; item < shape.items; ++item) summing.step(staged.load(own + item));
  const AnyVal through_lane = recipe.has_rows ? scan_lanes(fold, shape.subgroup_size, summing.total(),
                                                           column_of(own + (shape.items - 1)) / shape.items)
                                              : fold.through_this_lane(summing.total());
  const AnyVal lane = subgroup_lane();
  const AnyVal of_lanes = select(lane == 0, fold.identity(), subgroup_shuffle(through_lane, max(lane, 1) - 1));
  const SubgroupTotals totals(fold, shape, through_lane);
  const AnyVal in_tile = fold(totals.between(subgroup_of_row_start(own), subgroup_id()), of_lanes);
  const AnyVal carry = tile.exchange(totals.between(subgroup_of_row_start(shape.tile_size() - 1), shape.subgroups()));

  const Walker scanning(recipe, fold, row_length, column, select(column > own, fold(carry, in_tile), in_tile));
  for (u32 item = 0; item < shape.items; ++item) staged.store(own + item, scanning.step(staged.load(own + item)));
}

void scan_kernel(const Recipe& recipe, const ConstElements& values, const Elements& results, const Elements& carries,
                 const ConstElements& count, const AnyVal& row_length) {
  const Fold fold(recipe.combine, values.type());
  const AnyVal size = counted(values.size().to<u32>(), count);
  if (recipe.shape.is_serial()) {
    const Run run = own_run(recipe, fold, carries, size, row_length);
    const Walker walker(recipe, fold, row_length, recipe.has_rows ? run.begin % row_length : run.begin, run.carry);
    return for_range(run.begin, run.end, 1,
                     [&](const AnyVal& at) { results.store(at, walker.step(values.load(at)).to(results.type())); });
  }
  const AnySpan staged = AnySpan::shared(fold.type(), recipe.shape.tile_size());
  for_own_tiles(recipe, fold, carries, size, row_length, [&](const OwnTile& tile) {
    load_tile(recipe.shape, fold, tile, values, staged);
    barrier();
    scan_tile(recipe, fold, tile, staged, row_length);
    barrier();
    store_tile(recipe.shape, tile, staged, results);
  });
}

TileShape shape_for(const Method& method, ScalarType type) {
  const u32 bytes = std::min(kTileBytes, method.shared_bytes - kOtherSharedBytes);
  const u32 fit = bytes / ir::size_bytes(accumulator_of(type)) / method.group_shape(1).group_size;
  // With an odd number of items, the lanes' consecutive elements start in different banks.
  return method.shape((std::min(fit, kMostItems) - 1) | 1U, kSerialItems);
}

}  // namespace

void scan(const Stream& stream, const Method& method, ScanKind kind, const AnyBuffer& values, const AnyBuffer& results,
          const ScanOptions& options) {
  const CallChecks checks(kind == ScanKind::inclusive ? "inclusive_scan" : "exclusive_scan");
  checks.numbers("values", values, options.combine);
  const Extent extent = checks.extent(stream, "values", values, options.count, options.row_length);
  const AnyBuffer output = checks.output("results", results, values.type(), extent.size);
  checks.in_place_or_apart({"results", output}, {{"values", values}});
  checks.apart({"results", output}, {{"count", extent.count}});

  static const KernelFamily kScan{"scan", scan_kernel};
  const TileShape shape = shape_for(method, values.type().scalar);
  const Carries carries = prepare_carries(stream, method, shape, options.combine, values, extent);
  kScan.launch(stream, {carries.tiling, options.combine, kind}, groups(carries.groups),
               {values, overwrite(output), carries.buffer, extent.count, Scalar<u32>(extent.row_length)});
}

}  // namespace reprise::primitives

namespace reprise::detail {

void inclusive_scan(const Stream& stream, const AnyBuffer& values, const AnyBuffer& results,
                    const ScanOptions& options) {
  compound_call(stream, "inclusive_scan", {results}, [&] {
    scan(stream, primitives::method_for(stream.device().info()), primitives::ScanKind::inclusive, values, results,
         options);
  });
}

void exclusive_scan(const Stream& stream, const AnyBuffer& values, const AnyBuffer& results,
                    const ScanOptions& options) {
  compound_call(stream, "exclusive_scan", {results}, [&] {
    scan(stream, primitives::method_for(stream.device().info()), primitives::ScanKind::exclusive, values, results,
         options);
  });
}

}  // namespace reprise::detail
