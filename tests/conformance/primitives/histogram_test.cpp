#include <cmath>
#include <limits>

#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using test::fails_with;
using test::random_values;

REPRISE_CONFORMANCE_SUITE(Histogram);

TEST_P(Histogram, IntegersOutsideTheBinsAreLeftOut) {
  const Buffer<u32> bins = stream().upload(std::vector<u32>(200, 9));
  histogram(stream(), stream().upload<i8>({2, -100, 0, 2}), bins);
  EXPECT_EQ(stream().read(bins.slice(0, 3)), (std::vector{1U, 0U, 2U}));
  EXPECT_EQ(stream().read_value(reduce(stream(), bins)), 3U);
  histogram(stream(), stream().upload<i64>({1, (i64{1} << 32) + 1, -1, 2}), bins.slice(0, 2));
  EXPECT_EQ(stream().read(bins.slice(0, 2)), (std::vector{0U, 1U}));
}

TEST_P(Histogram, ARecordingTakesAnyNumberOfBinsAndACountOnTheDevice) {
  const auto values = random_values<u32>(70'000, 0x3FFF);
  const Buffer<const u32> input = stream().upload(values);
  const auto counting =
      record(device(), [&](Stream& s, Buffer<u32> bins, Buffer<const u32> count) { histogram(s, input, bins, count); });
  for (const auto& [size, count] : {std::pair{5000U, 70'000U}, {16'000U, 33'333U}, {7U, 0U}, {0U, 10U}}) {
    const Buffer<u32> bins = stream().alloc<u32>(size);
    stream().replay(counting, bins, stream().upload({count}));
    std::vector<u32> expected(size);
    for (u32 at = 0; at < count; ++at) {
      if (values[at] < size) ++expected[values[at]];
    }
    EXPECT_EQ(stream().read(bins), expected) << size;
  }
}

TEST_P(Histogram, AFloatBinHoldsItsLowerEdgeAndTheLastAlsoItsUpper) {
  constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
  const Buffer<f32> values =
      stream().upload({-1.0F, -0.01F, 0.0F, 1.0F, 3.0F, 3.01F, -1.01F, std::nanf(""), kInfinity});
  const Buffer<u32> bins = stream().alloc<u32>(4);
  histogram(stream(), values, -1, 3, bins);
  EXPECT_EQ(stream().read(bins), (std::vector{2U, 1U, 1U, 1U}));
  histogram(stream(), stream().upload({-3e38F, 1e38F, 3e38F}), -3.2e38, 3.2e38, bins);
  EXPECT_EQ(stream().read(bins), (std::vector{1U, 0U, 1U, 1U}));
}

TEST_P(Histogram, ABadRangeIsRefusedAtOnceOrAtReplay) {
  const Buffer<f32> values = stream().upload({1.0F});
  const Buffer<u32> bins = stream().alloc<u32>(4);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`low`"}, [&] { histogram(stream(), values, 2, 2, bins); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"range"}, [&] { histogram(stream(), values, bins); }));
  stream().replay(record(device(), [&](Stream& s, Scalar<f64> high) { histogram(s, values, 0, high, bins); }), -1.0);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"`high`"}, [&] { (void)stream().read(bins); }));
  histogram(stream(), values, 0, 1e-39, bins);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"wide enough"}, [&] { (void)stream().read(bins); }));
}

}  // namespace
}  // namespace reprise
