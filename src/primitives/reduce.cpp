#include <reprise/primitives.hpp>

#include <bit>

#include "ir/types.hpp"
#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "primitives/group_reduce.hpp"
#include "runtime/compound_call.hpp"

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

// The same additions by a group of one subgroup, whose lanes each stand for many invocations. A CPU would take each
// vector of a large group down all the rows of a chunk, and this reads the chunk from front to back.
void fold_chunks_in_order(const Recipe& recipe, const ConstElements& values, const Elements& results,
                          const ConstElements& count) {
  const Fold fold(recipe.combine, recipe.element);
  const AnyVal size = counted(values.size(), count);
  const AnyVal whole_chunks = size / kChunkSize;
  const auto for_columns = [&](const AnyVal& end, detail::FunctionRef<void(const AnyVal&)> body) {
    for_range(local_id(), end, recipe.shape.group_size, body);
  };
  const AnySpan totals = AnySpan::shared(fold.type(), kGroupSize);
  // For each `level`, the fold of 2^level rows, while it waits for that of the next so many.
  const AnySpan waiting = AnySpan::shared(fold.type(), u64{kGroupSize} * std::countr_zero(kShape.items));
  const auto add = [&](const AnyVal& column, const AnyVal& term) {
    totals.store(column, fold(totals.load(column), term));
  };

  for_columns(kGroupSize, [&](const AnyVal& column) { totals.store(column, fold.identity()); });
  for_range(group_id<u64>(), whole_chunks, group_count<u64>(), [&](const AnyVal& chunk) {
    for (u32 row = 0; row < kShape.items; ++row) {
      const AnyVal first = chunk * kChunkSize + row * kGroupSize;
      const auto levels = static_cast<u32>(std::countr_one(row));
      for_columns(kGroupSize, [&](const AnyVal& column) {
        AnyVal folded = values.load(first + column.to<u64>()).to(fold.type());
        for (u32 level = 0; level < levels; ++level) folded = fold(waiting.load(column + level * kGroupSize), folded);
        row + 1 == kShape.items ? add(column, folded) : waiting.store(column + levels * kGroupSize, folded);
      });
    }
  });
  when(group_id() + 1 == group_count(), [&] {
    for_range(whole_chunks * kChunkSize, size, kGroupSize, [&](const AnyVal& first) {
      for_columns(min(size - first, kGroupSize).to<u32>(),
                  [&](const AnyVal& column) { add(column, values.load(first + column.to<u64>()).to(fold.type())); });
    });
  });
  for (u32 stride = kGroupSize / 4; stride > 0; stride /= 4) {
    barrier();
    for_columns(stride, [&](const AnyVal& column) {
      const auto at = [&](u32 quarter) { return totals.load(column + quarter * stride); };
      totals.store(column, fold.all({at(0), at(1), at(2), at(3)}));
    });
  }
  when(AnyVal(local_id()) == 0, [&] { results.store(group_id(), totals.load(0).to(results.type())); });
}

}  // namespace
}  // namespace reprise::primitives

void reprise::detail::reduce(const Stream& stream, const AnyBuffer& values, const AnyBuffer& result, Combine combine,
                             const Buffer<const u32>& count) {
  using namespace primitives;
  compound_call(stream, "reduce", {result}, [&] {
    const CallChecks checks("reduce");
    checks.numbers("values", values, combine);
    const AnyBuffer output = checks.output("result", result, values.type(), u64{1});
    const AnyBuffer limit = checks.count(stream, count);

    static const KernelFamily kFoldChunks{"reduce", fold_chunks};
    static const KernelFamily kFoldChunksInOrder{"reduce", fold_chunks_in_order};
    const DeviceInfo& device = stream.device().info();
    const bool is_cpu = device.kind == DeviceKind::cpu;
    const auto& kernels = is_cpu ? kFoldChunksInOrder : kFoldChunks;
    const Recipe recipe{is_cpu ? TileShape{device.subgroup_size, device.subgroup_size} : kShape, combine,
                        values.type().scalar};
    const Scalar<u64> group_total = max(min(ceil_div(values.extent(), kChunkSize), kMostGroups), 1);
    if (group_total.is_known() && group_total.value() == 1) {
      return kernels.launch(stream, recipe, groups(1), {values, overwrite(output), limit});
    }
    const AnyBuffer partials = stream.alloc(ir::element_type(accumulator_of(recipe.element)), group_total);
    kernels.launch(stream, recipe, groups(group_total), {values, overwrite(partials), limit});
    kernels.launch(stream, recipe, groups(1), {partials, overwrite(output), limit.slice(0, 0)});
  });
}
