#include "primitives/carries.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

constexpr u32 kItems = 16;
constexpr u32 kSerialItems = 16 * 1024;
// Values up to this size are all loaded before the wait for the carry. Larger ones would not fit in registers.
constexpr u32 kMostPreloadedBytes = 8;

struct Recipe : Tiling {
  Payload payload;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

struct Item {
  AnyVal index;
  AnyVal is_kept;
  /// How many the subgroup keeps before this one.
  AnyVal rank;
  detail::Input value;
};

void compact_kernel(const Recipe& recipe, const ConstElements& values, const ConstElements& keep, const Elements& kept,
                    const Elements& kept_count, const Elements& carries, const ConstElements& count) {
  const TileShape& shape = recipe.shape;
  const Fold sum(Combine::add, ScalarType::u32);
  const AnyVal size = counted(keep.size().to<u32>(), count);
  const AnyVal is_first = AnyVal(local_id()) == 0;
  const auto value_at = [&](const AnyVal& at) {
    return recipe.payload == Payload::values ? values.get(at) : at.input();
  };
  kept_count.store_if((size == 0) & is_first & (AnyVal(group_id()) == 0), 0, 0);

  if (shape.is_serial()) {
    const Run run = own_run(recipe, sum, carries, size, {});
    const AnyVar next(run.carry);
    for_range(run.begin, run.end, 1, [&](const AnyVal& at) {
      when(keep.load(at), [&] {
        kept.set(next.load(), value_at(at));
        next.store(next.load() + 1);
      });
    });
    return kept_count.store_if((run.begin < size) & (run.end == size), 0, next.load());
  }

  const bool preloads = kept.element().size_bytes <= kMostPreloadedBytes;
  for_own_tiles(recipe, sum, carries, size, {}, [&](const OwnTile& tile) {
    const AnyVal first = tile.first + AnyVal(subgroup_id()) * (shape.subgroup_size * shape.items) + subgroup_lane();
    std::vector<Item> items(shape.items);
    for (u32 turn = 0; turn < shape.items; ++turn) {
      Item& item = items[turn];
      item.index = first + turn * shape.subgroup_size;
      item.is_kept = keep.load_if(item.index < size, item.index);
      if (preloads) item.value = value_at(min(item.index, size - 1));
    }
    AnyVal of_subgroup = AnyVal(0).to<u32>();
    for (Item& item : items) {
      const AnyVal lanes = ballot(item.is_kept, shape.subgroup_size);
      item.rank = of_subgroup + lang::apply("popcount", {lanes & earlier_lanes(shape.subgroup_size)}).to<u32>();
      of_subgroup = of_subgroup + lang::apply("popcount", {lanes}).to<u32>();
    }
    const SubgroupTotals totals(sum, shape, of_subgroup);
    const AnyVal carry = tile.exchange(totals.all());
    const AnyVal start = carry + totals.between(0, subgroup_id());
    for (const Item& item : items) {
      when(item.is_kept, [&] { kept.set(start + item.rank, preloads ? item.value : value_at(item.index)); });
    }
    kept_count.store_if(is_first & (tile.first + tile.length == size), 0, carry + totals.all());
  });
}

}  // namespace

void compact(const Stream& stream, const Method& method, Payload payload, const AnyBuffer& values,
             const AnyBuffer& keep, const AnyBuffer& kept, const AnyBuffer& kept_count, const AnyBuffer& count) {
  const bool has_values = payload == Payload::values;
  const CallChecks checks(has_values ? "compact" : "compact_indices");
  const AnyBuffer& source = has_values ? values : keep;
  const Extent extent = checks.extent(stream, has_values ? "values" : "keep", source, count);
  const AnyBuffer flags = checks.sized("keep", keep, extent.size);
  const AnyBuffer output = has_values ? checks.output("kept", kept, values.type(), extent.size)
                                      : checks.output("indices", kept, element_type_of<u32>(), extent.size);
  const AnyBuffer total = checks.output("kept_count", kept_count, element_type_of<u32>(), u64{1});
  const CallChecks::Named named{has_values ? "kept" : "indices", output};
  checks.apart(named, {{"values", values}, {"keep", flags}, {"count", extent.count}});
  checks.apart({"kept_count", total}, {named, {"values", values}, {"keep", flags}, {"count", extent.count}});

  static const KernelFamily kCompact{"compact", compact_kernel};
  const Carries carries =
      prepare_carries(stream, method, method.shape(kItems, kSerialItems), Combine::add, flags, extent);
  kCompact.launch(stream, {carries.tiling, payload}, groups(carries.groups),
                  {source, flags, overwrite(output), overwrite(total), carries.buffer, extent.count});
}

}  // namespace reprise::primitives

void reprise::detail::compact(const Stream& stream, const AnyBuffer& values, const Buffer<const bool>& keep,
                              const AnyBuffer& kept, const Buffer<u32>& kept_count, const Buffer<const u32>& count) {
  compound_call(stream, "compact", {kept, kept_count}, [&] {
    primitives::compact(stream, primitives::method_for(stream.device().info()), primitives::Payload::values, values,
                        keep, kept, kept_count, count);
  });
}

void reprise::compact_indices(const Stream& stream, const Buffer<const bool>& keep, const Buffer<u32>& indices,
                              const Buffer<u32>& kept_count, const Buffer<const u32>& count) {
  detail::compound_call(stream, "compact_indices", {indices, kept_count}, [&] {
    primitives::compact(stream, primitives::method_for(stream.device().info()), primitives::Payload::indices, {}, keep,
                        indices, kept_count, count);
  });
}
