// Segments may have any lengths. An invocation folds a short one and a subgroup a longer one, and the blocks that lie
// wholly inside a segment are folded beforehand by a group each, so that no subgroup is left with much.

#include <reprise/lang/print.hpp>

#include "ir/types.hpp"
#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "primitives/method.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

constexpr u32 kBlockSize = 4096;
constexpr u32 kLongestForOneLane = 32;
// A subgroup takes as many segments as have about this many elements for each of its lanes.
constexpr u32 kElementsPerLane = 16;
constexpr u32 kSegmentsPerSerialGroup = 1024;

struct Recipe {
  TileShape shape;
  Combine combine;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

void total_blocks(const Recipe& recipe, const ConstElements& values, const ConstElements& offsets,
                  const Elements& totals) {
  const Fold fold(recipe.combine, values.type());
  const AnyVal begin = AnyVal(group_id()) * kBlockSize;
  // Finds the first offset past `begin`. A block that holds one is in no segment wholly, and is not read.
  const AnyVar low(0);
  const AnyVar high(offsets.size().to<u32>() - 1);
  loop_while([&] { return low.load() < high.load(); },
             [&] {
               const AnyVal middle = (low.load() + high.load()) / 2;
               when(offsets.load(middle) > begin, [&] { high.store(middle); }, [&] { low.store(middle + 1); });
             });
  const AnyVal end = select(offsets.load(low.load()) >= begin + kBlockSize, begin + kBlockSize, begin);
  totals.store_if(AnyVal(local_id()) == 0, group_id(), fold.range(recipe.shape, values, begin, end));
}

struct Segment {
  AnyVal begin;
  AnyVal end;
};

// A segment that does not exist, or is refused, is empty.
Segment segment_at(const AnyVal& exists, const AnyVal& index, const ConstElements& offsets, const AnyVal& size) {
  const AnyVal begin = offsets.load_if(exists, index);
  const AnyVal end = offsets.load_if(exists, index + 1);
  const AnyVal is_valid = (begin <= end) & (end <= size);
  assert_(is_valid.as<bool>(), "`offsets` gives segment {} the elements from {} to {}, of {}", index.as<u32>(),
          begin.as<u32>(), end.as<u32>(), size.as<u32>());
  return {select(is_valid, begin, 0), select(is_valid, end, 0)};
}

// The share of `lane` in a team of `lanes`: the segment's ends from the values, and its middle from the blocks.
AnyVal fold_share(const Fold& fold, const AnySpan& values, const AnySpan& totals, const Segment& segment,
                  const AnyVal& lane, u32 lanes) {
  const AnyVal head_end = min(ceil_div(segment.begin, kBlockSize) * kBlockSize, segment.end);
  const AnyVal tail_begin = max(segment.end / kBlockSize * kBlockSize, head_end);
  const AnyVar total(fold.strided(values, segment.begin + lane, head_end, lanes));
  when(head_end < segment.end, [&] {
    const AnyVal middle = fold.strided(totals, head_end / kBlockSize + lane, tail_begin / kBlockSize, lanes);
    total.store(fold(fold(total.load(), middle), fold.strided(values, tail_begin + lane, segment.end, lanes)));
  });
  return total.load();
}

void fold_segments(const Recipe& recipe, const ConstElements& values, const ConstElements& offsets,
                   const ConstElements& totals, const Elements& results, const AnyVal& per_subgroup) {
  const TileShape& shape = recipe.shape;
  const Fold fold(recipe.combine, values.type());
  const AnyVal size = values.size().to<u32>();
  const AnyVal segments = results.size().to<u32>();
  if (shape.is_serial()) {
    const AnyVal first = AnyVal(group_id()) * per_subgroup;
    return for_range(first, min(first + per_subgroup, segments), 1, [&](const AnyVal& index) {
      const Segment segment = segment_at(index < segments, index, offsets, size);
      results.store(index, fold_share(fold, values, totals, segment, 0, 1).to(results.type()));
    });
  }
  const AnyVal lane = subgroup_lane();
  const AnyVal index = (AnyVal(group_id()) * shape.subgroups() + subgroup_id()) * per_subgroup + lane;
  const AnyVal exists = (lane < per_subgroup) & (index < segments);
  const Segment own = segment_at(exists, index, offsets, size);
  const AnyVal is_long = own.end - own.begin > kLongestForOneLane;
  const AnyVar result(fold.strided(values, own.begin, select(is_long, own.begin, own.end), 1));
  const AnyVar waiting(ballot(is_long, shape.subgroup_size));
  loop_while([&] { return waiting.load() != 0; },
             [&] {
               const AnyVal owner = lang::apply("count_trailing_zeros", {waiting.load()}).to<u32>();
               const Segment shared{subgroup_shuffle(own.begin, owner), subgroup_shuffle(own.end, owner)};
               const AnyVal share = fold_share(fold, values, totals, shared, lane, shape.subgroup_size);
               result.store(select(lane == owner, fold.over_subgroup(share), result.load()));
               waiting.store(waiting.load() & (waiting.load() - 1));
             });
  results.store_if(exists, index, result.load().to(results.type()));
}

}  // namespace
}  // namespace reprise::primitives

void reprise::detail::segmented_reduce(const Stream& stream, const AnyBuffer& values, const Buffer<const u32>& offsets,
                                       const AnyBuffer& results, Combine combine) {
  using namespace primitives;
  compound_call(stream, "segmented_reduce", {results}, [&] {
    const CallChecks checks("segmented_reduce");
    checks.numbers("values", values, combine);
    const Scalar<u64> size = checks.extent(stream, "values", values).size;
    const Scalar<u64> segments = checks.extent(stream, "results", results).size;
    const AnyBuffer output = checks.output("results", results, values.type(), segments);
    const AnyBuffer bounds = checks.sized("offsets", offsets, segments + 1);
    checks.apart({"results", output}, {{"values", values}, {"offsets", bounds}});

    static const KernelFamily kTotalBlocks{"total_blocks", total_blocks};
    static const KernelFamily kFoldSegments{"segmented_reduce", fold_segments};
    const Method method = method_for(stream.device().info());
    const AnyBuffer totals = stream.alloc(ir::element_type(accumulator_of(values.type().scalar)), size / kBlockSize);
    kTotalBlocks.launch(stream, {method.group_shape(1), combine}, groups(totals.extent()),
                        {values, bounds, overwrite(totals)});

    const TileShape shape = method.shape(1, 1);
    const u32 most = shape.is_serial() ? kSegmentsPerSerialGroup : shape.subgroup_size;
    const Scalar<u64> per_subgroup = max(min(segments * (most * kElementsPerLane) / max(size, 1), most), 1);
    kFoldSegments.launch(stream, {shape, combine}, groups(ceil_div(segments, per_subgroup * shape.subgroups())),
                         {values, bounds, totals, overwrite(output), Scalar<u32>(per_subgroup)});
  });
}
