#include <cmath>
#include <limits>
#include <numeric>

#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using primitives::Method;
using primitives::ScanKind;
using test::fails_with;
using test::first_of;
using test::for_each_method;
using test::random_values;

REPRISE_CONFORMANCE_SUITE(Scan);

template <class T>
std::vector<T> running_sums(std::vector<T> values, std::size_t row_length, ScanKind kind = ScanKind::inclusive) {
  T total{};
  for (std::size_t at = 0; at < values.size(); ++at) {
    const T before = at % row_length == 0 ? T{} : total;
    total = static_cast<T>(before + values[at]);
    values[at] = kind == ScanKind::inclusive ? total : before;
  }
  return values;
}

template <class T>
std::vector<T> scanned(const Stream& stream, const Method& method, const std::vector<T>& values,
                       const ScanOptions& options = {}, ScanKind kind = ScanKind::inclusive) {
  const Buffer<T> results = stream.alloc<T>(values.size());
  scan(stream, method, kind, stream.upload(values), results, options);
  return stream.read(results);
}

TEST_P(Scan, InclusiveCountsEachElementAndExclusiveStartsFromTheIdentity) {
  const Buffer<const i32> values = stream().upload({3, -1, 4, 1});
  const Buffer<i32> results = stream().alloc<i32>(4);
  inclusive_scan(stream(), values, results);
  EXPECT_EQ(stream().read(results), (std::vector{3, 2, 6, 7}));
  exclusive_scan(stream(), values, results, {.combine = Combine::min});
  EXPECT_EQ(stream().read(results), (std::vector{std::numeric_limits<i32>::max(), 3, -1, -1}));
}

TEST_P(Scan, SumsAreRightAtEverySizeAroundATile) {
  for_each_method(device(), [&](const Method& method) {
    const u32 tile = method.shape(3, 500).tile_size();
    for (const u32 size : {0U, 1U, tile - 1, tile, tile + 1, 5 * tile, 19 * tile + 7}) {
      const auto values = random_values<u32>(size);
      EXPECT_EQ(scanned(stream(), method, values), running_sums(values, size)) << size;
    }
  });
}

TEST_P(Scan, ASliceOfManyWholeTilesIsScannedInPlace) {
  const auto values = random_values<u32>(40'003);
  const Buffer<u32> slice = stream().upload(values).slice(3, 40'000);
  exclusive_scan(stream(), slice, slice);
  EXPECT_EQ(stream().read(slice), running_sums<u32>({values.begin() + 3, values.end()}, 40'000, ScanKind::exclusive));
}

TEST_P(Scan, OnePassCarriesWideTotalsAndRowsThroughEveryLevel) {
  if (!device().info().groups_make_progress) return;
  Method method = primitives::method_for(device().info());
  method.passes = primitives::Passes::one;
  method.most_items = 1;
  const u32 level = method.subgroup_size * method.subgroup_size * method.group_shape(1).tile_size();
  const u32 row_length = 2 * level + level / 3 + 1;
  const auto values = random_values<u64>(std::size_t{2} * row_length);
  EXPECT_EQ(scanned(stream(), method, values, {.row_length = row_length}), running_sums(values, row_length));
}

TEST_P(Scan, EachRowStartsAgain) {
  for_each_method(device(), [&](const Method& method) {
    const u32 tile = method.shape(3, 500).tile_size();
    for (const u32 length : {1U, 2U, 3U, 7U, 50U, tile - 1, tile, 2 * tile + 5, 6 * tile}) {
      const auto values = random_values<u32>(std::size_t{length} * (11 * tile / length + 2));
      EXPECT_EQ(scanned(stream(), method, values, {.row_length = length}, ScanKind::exclusive),
                running_sums(values, length, ScanKind::exclusive))
          << length;
    }
  });
}

TEST_P(Scan, NarrowIntegersWrapAndHalvesAccumulateInF32) {
  for_each_method(device(), [&](const Method& method) {
    const auto bytes = random_values<i8>(3000);
    EXPECT_EQ(scanned(stream(), method, bytes), running_sums(bytes, bytes.size()));
    EXPECT_EQ(scanned(stream(), method, std::vector(4096, f16(1))).back(), 4096);
  });
}

TEST_P(Scan, AMaximumRunsOnAndNanWinsIt) {
  std::vector<f32> values(3000, -2);
  values[900] = -1;
  values[2000] = std::nanf("");
  for_each_method(device(), [&](const Method& method) {
    const auto results = scanned(stream(), method, values, {.combine = Combine::max});
    EXPECT_EQ(std::ranges::count(results, -2), 900);
    EXPECT_EQ(std::ranges::count(results, -1), 1100);
    EXPECT_TRUE(std::all_of(results.begin() + 2000, results.end(), [](f32 value) { return std::isnan(value); }));
  });
}

TEST_P(Scan, FloatSumsAreAccurateAndHaveTheSameBitsEachTime) {
  std::vector<f32> values = random_values<f32>(device().info().kind == DeviceKind::software ? 20'000 : 3'000'000, 1023);
  for (f32& value : values) value = value / 7 - 73;
  const Method method = primitives::method_for(device().info());
  const auto sums = scanned(stream(), method, values);
  EXPECT_NEAR(sums.back(), std::accumulate(values.begin(), values.end(), 0.0), 1e-4 * static_cast<f64>(values.size()));
  for (int run = 0; run < 3; ++run) EXPECT_EQ(scanned(stream(), method, values), sums);
}

TEST_P(Scan, ACountOnTheDeviceLimitsARecordedScanOfAnySize) {
  const auto values = random_values<u32>(6000);
  const Buffer<const u32> input = stream().upload(values);
  for_each_method(device(), [&](const Method& method) {
    const auto sums = record(device(), [&](Stream& s, Buffer<const u32> x, Buffer<u32> out, Buffer<const u32> count) {
      scan(s, method, ScanKind::inclusive, x, out, {.count = count});
    });
    for (const auto& [size, count] : {std::pair{6000U, 2500U}, {0U, 5U}, {10U, 99U}, {4000U, 0U}, {5999U, 5999U}}) {
      const Buffer<u32> out = stream().alloc<u32>(size);
      stream().fill(out, 0U);
      stream().replay(sums, input.slice(0, size), out, stream().upload({count}));
      const u32 used = std::min(size, count);
      EXPECT_EQ(stream().read(out.slice(0, used)), running_sums(first_of(values, used), used)) << size;
    }
  });
}

TEST_P(Scan, ARecordingTakesTheRowLengthAtReplayAndChecksIt) {
  const auto sums = record(device(), [](Stream& s, Buffer<const u32> x, Buffer<u32> out, Scalar<u32> length) {
    inclusive_scan(s, x, out, {.row_length = length});
  });
  const Buffer<u32> x = stream().upload(std::vector<u32>(6, 1));
  const Buffer<u32> out = stream().alloc<u32>(6);
  stream().replay(sums, x, out, 3);
  EXPECT_EQ(stream().read(out), (std::vector<u32>{1, 2, 3, 1, 2, 3}));
  stream().replay(sums, x.slice(0, 0), out.slice(0, 0), 0);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"inclusive_scan", "`row_length`"},
                         [&] { stream().replay(sums, x, out, 4); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"`results`"}, [&] { stream().replay(sums, x, out.slice(0, 3), 3); }));
}

TEST_P(Scan, TwoToTheThirtyOneElementsAreTooMany) {
  constexpr u64 kSize = u64{1} << 31U;
  if (device().info().max_buffer_bytes < kSize) return;
  // In a recording, the buffer takes no memory.
  const auto body = [&](Stream& s) {
    const Buffer<u8> values = s.alloc<u8>(kSize);
    inclusive_scan(s, values, values);
  };
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"`values`", "2147483647"}, [&] { (void)record(device(), body); }));
}

TEST_P(Scan, BadArgumentsAreNamed) {
  const AnyBuffer x = stream().upload({1.0F, 2.0F, 3.0F});
  const auto is_refused = [&](std::string_view fragment, const AnyBuffer& out, const ScanOptions& options = {}) {
    return fails_with(ErrorCode::invalid_argument, {"exclusive_scan", fragment},
                      [&] { exclusive_scan(stream(), x, out, options); });
  };
  EXPECT_TRUE(is_refused("3 elements long", x.slice(0, 2)));
  EXPECT_TRUE(is_refused("u32", stream().alloc<u32>(3)));
  EXPECT_TRUE(is_refused("read-only", Buffer<const f32>(x)));
  EXPECT_TRUE(is_refused("bit_xor", x, {.combine = Combine::bit_xor}));
  EXPECT_TRUE(is_refused("`row_length`", x, {.row_length = 2}));
  EXPECT_TRUE(is_refused("`row_length`", x, {.row_length = 0}));
  EXPECT_TRUE(is_refused("`row_length`", x, {.row_length = -3}));
  EXPECT_TRUE(is_refused("`count`", x, {.count = stream().upload({1U}), .row_length = 3}));
  EXPECT_TRUE(is_refused("`count`", x, {.count = stream().alloc<u32>(0)}));
}

}  // namespace
}  // namespace reprise
