#include <reprise/random.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/device_test.hpp"

namespace reprise {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(Random);

template <class T>
std::vector<T> drawn(const Stream& stream, decltype(fill_uniform) fill, u32 count, u64 seed, u64 first = 0) {
  const Buffer<T> values = stream.alloc<T>(count);
  fill(stream, values, seed, first);
  return stream.read(values);
}

// Kolmogorov and Smirnov's statistic. A true sample passes 1.95 once in a thousand.
f64 distance_from(std::vector<f64> sample, f64 (*distribution)(f64)) {
  std::ranges::sort(sample);
  const auto size = static_cast<f64>(sample.size());
  f64 most = 0;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    most = std::max(most, std::abs(distribution(sample[at]) - (static_cast<f64>(at) + 0.5) / size));
  }
  return most * std::sqrt(size);
}

template <class T>
void expect_distributions(const Stream& stream) {
  SCOPED_TRACE(to_string(element_type_of<T>()));
  const auto uniform = drawn<T>(stream, fill_uniform, 4001, 1);
  EXPECT_TRUE(std::ranges::all_of(uniform, [](T value) { return value >= 0 && value < 1; }));
  EXPECT_LT(distance_from({uniform.begin(), uniform.end()}, [](f64 x) { return x; }), 1.95);
  const auto normal = drawn<T>(stream, fill_normal, 4001, 2);
  const auto cumulative = [](f64 x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  EXPECT_LT(distance_from({normal.begin(), normal.end()}, cumulative), 1.95);
}

TEST_P(Random, PhiloxGivesItsAuthorsKnownAnswers) {
  using Words = Vec<u32, 4>;
  const Kernel scramble{
      "scramble", [](Span<Words> out, Val<Words> counter, Val<Vec<u32, 2>> key) { out[0] = philox(counter, key); }};
  const Buffer<Words> out = stream().alloc<Words>(1);
  stream().launch(scramble, threads(1), out, Words{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                  Vec<u32, 2>{0xa4093822, 0x299f31d0});
  EXPECT_EQ(stream().read_value(out), (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  EXPECT_EQ(drawn<u32>(stream(), fill_uniform, 4, 0),
            (std::vector<u32>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(drawn<u64>(stream(), fill_uniform, 1, 0, 1), std::vector<u64>{0x9b00dbd8bc57ac4c});
}

TEST_P(Random, FloatsFollowTheirDistributions) {
  expect_distributions<f32>(stream());
  expect_distributions<bf16>(stream());
  if (device().info().has_f64) expect_distributions<f64>(stream());
}

TEST_P(Random, AKernelDrawsWhatAFillDoesFromAnyIndex) {
  const Kernel draw{"draw",
                    [](Span<f32> uniform, Span<f32> normal, Val<u64> first) {
                      const Val<u64> at = global_id<u64>();
                      uniform[at] = uniform_at<f32>(7, first + at);
                      normal[at] = normal_at<f32>(7, first + at);
                    },
                    {.math = Math::strict}};
  const Buffer<f32> uniform = stream().alloc<f32>(30);
  const Buffer<f32> normal = stream().alloc<f32>(30);
  for (const u64 first : {u64{0}, u64{3}, (u64{1} << 34U) - 6}) {
    stream().launch(draw, threads(30), uniform, normal, first);
    EXPECT_EQ(stream().read(uniform), drawn<f32>(stream(), fill_uniform, 30, 7, first));
    EXPECT_EQ(stream().read(normal), drawn<f32>(stream(), fill_normal, 30, 7, first));
  }
}

TEST_P(Random, ARecordingTakesTheSeedAndTheSizeAtReplay) {
  const auto filling =
      record(device(), [](Stream& s, Buffer<u32> out, Scalar<u64> seed) { fill_uniform(s, out, seed); });
  const Buffer<u32> out = stream().alloc<u32>(9);
  stream().replay(filling, out, u64{1} << 32U);
  EXPECT_EQ(stream().read(out), drawn<u32>(stream(), fill_uniform, 9, u64{1} << 32U));
  EXPECT_NE(stream().read(out), drawn<u32>(stream(), fill_uniform, 9, 0));
}

TEST_P(Random, IntegersHaveNoNormalDistribution) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"fill_normal", "floats"},
                         [&] { (void)drawn<u32>(stream(), fill_normal, 1, 0); }));
}

}  // namespace
}  // namespace reprise
