#include <reprise/primitives.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "support/device_test.hpp"

namespace reprise {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(Reduce);

constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();

template <class T>
T reduced(const Stream& stream, const std::vector<T>& values, Combine combine = Combine::add) {
  return stream.read_value(reduce(stream, stream.upload(values), combine));
}

// More than one group's worth, with the extremes far apart.
template <class T>
void expect_each_operation(const Stream& stream, int least) {
  SCOPED_TRACE(to_string(element_type_of<T>()));
  std::vector<T> values(4100, T(2));
  values[7] = T(least);
  values.back() = T(100 - least);
  EXPECT_EQ(reduced(stream, values), T(2 * 4098 + 100));
  EXPECT_EQ(reduced(stream, values, Combine::min), T(least));
  EXPECT_EQ(reduced(stream, values, Combine::max), T(100 - least));
}

TEST_P(Reduce, SumMinAndMaxAreRightForEveryNumericType) {
  expect_each_operation<i8>(stream(), -5);
  expect_each_operation<i16>(stream(), -5);
  expect_each_operation<i32>(stream(), -5);
  expect_each_operation<i64>(stream(), -5);
  expect_each_operation<u8>(stream(), 1);
  expect_each_operation<u16>(stream(), 1);
  expect_each_operation<u32>(stream(), 1);
  expect_each_operation<u64>(stream(), 1);
  expect_each_operation<f16>(stream(), -5);
  expect_each_operation<bf16>(stream(), -5);
  expect_each_operation<f32>(stream(), -5);
  if (device().info().has_f64) expect_each_operation<f64>(stream(), -5);
}

TEST_P(Reduce, ProductsAndBitOperationsAreRight) {
  EXPECT_EQ(reduced<f32>(stream(), {0.5F, -3, 4}, Combine::multiply), -6);
  EXPECT_EQ(reduced<u32>(stream(), {65536, 65537}, Combine::multiply), 65536U);
  EXPECT_EQ(reduced<u32>(stream(), {12, 6, 4}, Combine::bit_and), 4U);
  EXPECT_EQ(reduced<u32>(stream(), {12, 6, 4}, Combine::bit_or), 14U);
  EXPECT_EQ(reduced<u32>(stream(), {12, 6, 5}, Combine::bit_xor), 15U);
}

TEST_P(Reduce, EverySliceCountsEachOfItsElementsOnce) {
  std::vector<u32> values(20'000);
  std::ranges::generate(values, std::mt19937(1));
  const Buffer<const u32> buffer = stream().upload(values);
  for (const int size : {1, 255, 256, 257, 4095, 4096, 4097, 19'997}) {
    const u32 sum = std::accumulate(values.begin() + 3, values.begin() + 3 + size, 0U);
    EXPECT_EQ(stream().read_value(reduce(stream(), buffer.slice(3, size))), sum) << size;
  }
}

TEST_P(Reduce, GroupsTakeFurtherTurnsPastSixteenMillionElements) {
  constexpr u32 kCount = (1U << 24U) + 5000;
  const Buffer<u32> values = stream().alloc<u32>(kCount);
  stream().fill(values, 3U);
  EXPECT_EQ(stream().read_value(reduce(stream(), values)), 3 * kCount);
}

TEST_P(Reduce, NoValuesGiveTheIdentity) {
  EXPECT_EQ(reduced<f32>(stream(), {}), 0);
  EXPECT_EQ(reduced<f32>(stream(), {}, Combine::multiply), 1);
  EXPECT_EQ(reduced<f32>(stream(), {}, Combine::min), kInfinity);
  EXPECT_EQ(reduced<f32>(stream(), {}, Combine::max), -kInfinity);
  EXPECT_EQ(reduced<i8>(stream(), {}, Combine::min), 127);
  EXPECT_EQ(reduced<i8>(stream(), {}, Combine::max), -128);
}

TEST_P(Reduce, NanWinsEveryOperation) {
  for (const Combine combine : {Combine::add, Combine::multiply, Combine::min, Combine::max}) {
    EXPECT_TRUE(std::isnan(reduced<f32>(stream(), {1, std::nanf(""), -kInfinity}, combine)));
  }
}

TEST_P(Reduce, HalvesAccumulateInF32) {
  std::vector<f16> values(10'001, f16(60'000));
  std::fill(values.begin() + 5000, values.end(), f16(-60'000));
  values.back() = f16(512);
  EXPECT_EQ(reduced(stream(), values), 512);
}

TEST_P(Reduce, AFloatSumIsAccurateAndHasTheSameBitsEachTimeAndOnEachDevice) {
  std::vector<f32> values(100'003);
  std::ranges::generate(values, [random = std::mt19937(2)]() mutable { return static_cast<f32>(random()) / 7e6F; });
  const f32 sum = reduced(stream(), values);
  EXPECT_NEAR(sum / std::accumulate(values.begin(), values.end(), 0.0), 1, 3e-7);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(reduced(stream(), values), sum);
  EXPECT_EQ(reduced(Device::open("reference").stream(), values), sum);
}

TEST_P(Reduce, ARecordedReductionTakesAnySizeAtReplay) {
  const auto sum =
      record(device(), [](Stream& s, Buffer<const u32> values, Buffer<u32> result) { reduce(s, values, result); });
  const Buffer<u32> values = stream().upload(std::vector<u32>(30'000, 2));
  const Buffer<u32> result = stream().alloc<u32>(1);
  for (const u32 size : {5U, 30'000U, 0U, 4097U}) {
    stream().replay(sum, values.slice(0, size), result);
    EXPECT_EQ(stream().read_value(result), 2 * size);
  }
}

TEST_P(Reduce, ACountOnTheDeviceLimitsTheValues) {
  const Buffer<u32> values = stream().upload(std::vector<u32>(9000, 2));
  for (const u32 count : {0U, 1U, 4097U, 9001U}) {
    const Buffer<u32> sum = reduce(stream(), values, Combine::add, stream().upload({count}));
    EXPECT_EQ(stream().read_value(sum), 2 * std::min(count, 9000U));
  }
}

TEST_P(Reduce, TheResultMayBeOneOfTheValues) {
  for (const u32 size : {300U, 9000U}) {
    const Buffer<u32> values = stream().upload(std::vector<u32>(size, 1));
    reduce(stream(), values, values.slice(299, 1));
    EXPECT_EQ(stream().read_value(values, 299), size);
  }
}

TEST_P(Reduce, ValuesThatWereNeverComputedGiveNoResult) {
  const Buffer<f32> result = reduce(stream(), stream().alloc<f32>(9000));
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {}, [&] { (void)stream().read_value(result); }));
}

TEST_P(Reduce, BadArgumentsAreNamed) {
  const Buffer<f32> values = stream().upload({1.0F, 2.0F});
  const auto is_refused = [&](std::string_view fragment, const AnyBuffer& from, const AnyBuffer& to,
                              Combine combine = {}) {
    return fails_with(ErrorCode::invalid_argument, {"reduce", fragment}, [&] { reduce(stream(), from, to, combine); });
  };
  EXPECT_TRUE(is_refused("1 element", values, values));
  EXPECT_TRUE(is_refused("bit_or", values, values.slice(0, 1), Combine::bit_or));
  EXPECT_TRUE(is_refused("u32", values, stream().alloc<u32>(1)));
  EXPECT_TRUE(is_refused("bool", stream().upload({true}), stream().alloc<bool>(1)));
  EXPECT_TRUE(is_refused("`values`", {}, values));
}

}  // namespace
}  // namespace reprise
