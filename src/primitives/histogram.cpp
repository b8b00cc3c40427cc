#include <fmt/core.h>
#include <reprise/lang/print.hpp>

#include <algorithm>
#include <cmath>

#include "ir/types.hpp"
#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "primitives/method.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

// Up to this many bins, a group counts in shared memory and adds its counts to the result once.
constexpr u32 kMostSharedBins = 8192;
// The least that is worth a group's own bins.
constexpr u32 kItems = 32;
constexpr u32 kSerialItems = 32 * 1024;

struct Recipe {
  TileShape shape;
  u32 shared_bins;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

struct Bin {
  AnyVal exists;
  AnyVal index;
};

void count_in_bins(const Recipe& recipe, const AnySpan& values, const Elements& bins, const AnySpan& count,
                   detail::FunctionRef<Bin(const AnyVal&)> bin_of) {
  const TileShape& shape = recipe.shape;
  const AnyVal size = counted(values.size().to<u32>(), count);
  const AnyVal length = ceil_div(ceil_div(size, group_count()), shape.group_size) * shape.group_size;
  const AnyVal begin = AnyVal(group_id()) * length;
  const AnyVal self = local_id();
  const auto count_into = [&](const Elements& counts, bool is_alone) {
    for_strided(values, begin + self, min(begin + length, size), shape.group_size, [&](const AnyVals& batch) {
      for (const AnyVal& value : batch) {
        const Bin bin = bin_of(value);
        when(bin.exists, [&] {
          if (is_alone) return counts.store(bin.index, counts.load(bin.index) + 1);
          counts.atomic("atomic_add", bin.index, 1);
        });
      }
    });
  };
  const Elements own = Elements::shared(bins.element(), recipe.shared_bins);
  const AnyVal bin_total = bins.size().to<u32>();
  const auto through_shared = [&] {
    for_range(self, bin_total, shape.group_size, [&](const AnyVal& bin) { own.store(bin, 0); });
    barrier();
    count_into(own, shape.is_serial());
    barrier();
    for_range(self, bin_total, shape.group_size, [&](const AnyVal& bin) {
      const AnyVal seen = own.load(bin);
      when(seen != 0, [&] { bins.atomic("atomic_add", bin, seen); });
    });
  };
  when(bin_total <= recipe.shared_bins, through_shared, [&] { count_into(bins, false); });
}

void count_integers(const Recipe& recipe, const ConstElements& values, const Elements& bins,
                    const ConstElements& count) {
  // A negative value becomes one of at least 2^31, which no bin has.
  const ScalarType wide = ir::size_bytes(values.type()) == 8 ? ScalarType::u64 : ScalarType::u32;
  const AnyVal bin_total = bins.size().to(wide);
  count_in_bins(recipe, values, bins, count,
                [&](const AnyVal& value) { return Bin{value.to(wide) < bin_total, value.to<u32>()}; });
}

// Halves, since the width of a finite range need not be finite.
void count_floats(const Recipe& recipe, const ConstElements& values, const Elements& bins, const ConstElements& count,
                  const AnyVal& low, const AnyVal& high) {
  const AnyVal bin_total = bins.size().to<u32>();
  const AnyVal half_width = high * 0.5 - low * 0.5;
  const AnyVal scale = bin_total.to(low.type()) / half_width;
  const AnyVal is_range = (half_width > 0) & lang::apply("isfinite", {half_width}) & lang::apply("isfinite", {scale});
  assert_(is_range.as<bool>(), "`low` and `high` are no finite range that is wide enough for its bins");
  count_in_bins(recipe, values, bins, count, [&](const AnyVal& element) {
    const AnyVal value = element.to(low.type());
    const AnyVal exists = (value >= low) & (value <= high) & (bin_total != 0);
    const AnyVal position = select(exists, (value * 0.5 - low * 0.5) * scale, 0);
    return Bin{exists, min(position.to<u32>(), max(bin_total, 1) - 1)};
  });
}

struct Launch {
  Recipe recipe;
  Grid grid;
  AnyBuffer bins;
  AnyBuffer count;
};

Launch clear_bins(const Stream& stream, const CallChecks& checks, const AnyBuffer& values, const Buffer<u32>& bins,
                  const AnyBuffer& count) {
  const Extent extent = checks.extent(stream, "values", values, count);
  const Buffer<u32> output = bins.slice(0, checks.extent(stream, "bins", bins).size);
  checks.apart({"bins", output}, {{"values", values}, {"count", extent.count}});
  const Method method = method_for(stream.device().info());
  const TileShape shape = method.shape(kItems, kSerialItems);
  stream.fill(output, 0U);
  return {{shape, std::min<u32>(kMostSharedBins, method.shared_bytes / sizeof(u32))},
          groups(max(min(ceil_div(extent.size, shape.tile_size()), method.full_groups), 1)),
          output,
          extent.count};
}

}  // namespace
}  // namespace reprise::primitives

namespace reprise {

void histogram(const Stream& stream, const AnyBuffer& values, const Buffer<u32>& bins, const Buffer<const u32>& count) {
  using namespace primitives;
  detail::compound_call(stream, "histogram", {bins}, [&] {
    const CallChecks checks("histogram");
    checks.holds("values", values, ir::is_integer, "integers, or floats with a range");
    checks.present("bins", bins);
    static const KernelFamily kCountIntegers{"histogram", count_integers};
    const Launch launch = clear_bins(stream, checks, values, bins, count);
    kCountIntegers.launch(stream, launch.recipe, launch.grid, {values, launch.bins, launch.count});
  });
}

void histogram(const Stream& stream, const AnyBuffer& values, const Scalar<f64>& low, const Scalar<f64>& high,
               const Buffer<u32>& bins, const Buffer<const u32>& count) {
  using namespace primitives;
  detail::compound_call(stream, "histogram", {bins}, [&] {
    const CallChecks checks("histogram");
    checks.holds("values", values, ir::is_float, "floats, or integers with no range");
    checks.present("bins", bins);
    const ElementType type = ir::element_type(accumulator_of(values.type().scalar));
    const AnyScalar from = low.to(type);
    const AnyScalar to = high.to(type);
    if (low.is_known() && high.is_known()) {
      const auto first = from.value<f64>();
      const auto last = to.value<f64>();
      if (!std::isfinite(first) || !std::isfinite(last) || first >= last) {
        checks.refuse("low", fmt::format("under `high`, and both finite, as {}", to_string(type)),
                      fmt::format("{} and {}", low.value(), high.value()));
      }
    }
    static const KernelFamily kCountFloats{"histogram", count_floats};
    const Launch launch = clear_bins(stream, checks, values, bins, count);
    kCountFloats.launch(stream, launch.recipe, launch.grid, {values, launch.bins, launch.count, from, to});
  });
}

}  // namespace reprise
