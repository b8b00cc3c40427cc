#include <reprise/primitives.hpp>

#include "ir/types.hpp"
#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::primitives {
namespace {

// A slice may start at any element, so loads cannot be wide. This many in flight fill the memory system as well.
constexpr TileShape kShape{.group_size = kGroupSize, .items = 16};
constexpr u64 kChunkSize = u64{kShape.group_size} * kShape.items;
// The groups' results are then one chunk.
constexpr u64 kMostGroups = kChunkSize;

struct Recipe {
  TileShape shape;
  Combine combine;
  /// That of the call, which has the identity, even where the kernel folds wider partial results.
  ScalarType element;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

// Each group folds every `group_count()`th chunk into one result.
void fold_chunks(const Recipe& recipe, const ConstElements& values, const Elements& results,
                 const ConstElements& count) {
  const Fold fold(recipe.combine, recipe.element);
  const AnyVal size = counted(values.size(), count);
  const AnyVal self = local_id<u64>();
  const AnyVal whole_chunks = size / kChunkSize;
  const AnyVar total(fold.identity());
  for_range(group_id<u64>(), whole_chunks, group_count<u64>(), [&](const AnyVal& chunk) {
    const AnyVal first = chunk * kChunkSize + self;
    AnyVals terms;
    for (u32 item = 0; item < kShape.items; ++item) terms.push_back(values.load(first + item * kGroupSize));
    total.store(fold(total.load(), fold.all(terms)));
  });
  when(group_id() + 1 == group_count(), [&] {
    for_range(whole_chunks * kChunkSize + self, size, kGroupSize,
              [&](const AnyVal& at) { total.store(fold(total.load(), values.load(at).to(fold.type()))); });
  });
  const AnySpan partial = AnySpan::shared(fold.type(), kGroupSize);
  group_reduce_through(
      total.load(), [&](const AnyVal& at, const AnyVal& part) { partial.store(at, part); },
      [&](const AnyVal& at) { return partial.load(at); }, fold,
      [&](const AnyVal& result) { results.store(group_id(), result.to(results.type())); });
}

}  // namespace
}  // namespace reprise::primitives

void reprise::detail::reduce(const Stream& stream, const AnyBuffer& values, const AnyBuffer& result, Combine combine,
                             const Buffer<const u32>& count) {
  using namespace primitives;
  const CallChecks checks("reduce");
  checks.numbers("values", values, combine);
  const AnyBuffer output = checks.output("result", result, values.type(), u64{1});
  const AnyBuffer limit = checks.count(stream, count);

  static const KernelFamily kFoldChunks{"reduce", fold_chunks};
  const Recipe recipe{kShape, combine, values.type().scalar};
  const Scalar<u64> group_total = max(min(ceil_div(values.extent(), kChunkSize), kMostGroups), 1);
  if (group_total.is_known() && group_total.value() == 1) {
    return kFoldChunks.launch(stream, recipe, groups(1), {values, overwrite(output), limit});
  }
  const AnyBuffer partials = stream.alloc(ir::element_type(accumulator_of(recipe.element)), group_total);
  kFoldChunks.launch(stream, recipe, groups(group_total), {values, overwrite(partials), limit});
  kFoldChunks.launch(stream, recipe, groups(1), {partials, overwrite(output), limit.slice(0, 0)});
}
