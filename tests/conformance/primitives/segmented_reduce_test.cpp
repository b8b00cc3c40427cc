#include <limits>
#include <numeric>

#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using test::fails_with;
using test::random_values;

REPRISE_CONFORMANCE_SUITE(SegmentedReduce);

TEST_P(SegmentedReduce, AnEmptySegmentGivesTheIdentity) {
  const Buffer<i8> results = stream().alloc<i8>(3);
  segmented_reduce(stream(), stream().upload<i8>({9, 4, -2, 7}), stream().upload({1U, 3U, 3U, 4U}), results,
                   Combine::max);
  EXPECT_EQ(stream().read(results), (std::vector<i8>{4, -128, 7}));
}

TEST_P(SegmentedReduce, ARecordingTakesSegmentsOfEveryLength) {
  const auto summing = record(device(), [](Stream& s, Buffer<const u32> values, Buffer<const u32> offsets,
                                           Buffer<u32> sums) { segmented_reduce(s, values, offsets, sums); });
  std::vector<u32> mixed = random_values<u32>(400, 63);
  mixed.insert(mixed.begin() + 150, {4095, 20'000, 0, 4096, 300});
  for (const std::vector<u32>& lengths : {mixed, random_values<u32>(3000, 3), {4096, 8192, 1}, {}, {0, 0}}) {
    std::vector<u32> offsets{0};
    std::partial_sum(lengths.begin(), lengths.end(), std::back_inserter(offsets));
    const auto values = random_values<u32>(offsets.back());
    std::vector<u32> expected(lengths.size());
    for (std::size_t at = 0; at < lengths.size(); ++at) {
      expected[at] = std::accumulate(values.begin() + offsets[at], values.begin() + offsets[at + 1], 0U);
    }
    const Buffer<u32> sums = stream().alloc<u32>(lengths.size());
    stream().replay(summing, stream().upload(values), stream().upload(offsets), sums);
    EXPECT_EQ(stream().read(sums), expected) << lengths.size();
  }
}

TEST_P(SegmentedReduce, HalvesAccumulateInF32) {
  const Buffer<f16> sums = stream().alloc<f16>(1);
  segmented_reduce(stream(), stream().upload(std::vector(12'288, f16(1))), stream().upload({0U, 12'288U}), sums);
  EXPECT_EQ(stream().read_value(sums), 12'288);
}

TEST_P(SegmentedReduce, BadOffsetsFailByName) {
  const Buffer<u32> values = stream().upload({1U, 2U, 3U});
  const Buffer<u32> sums = stream().alloc<u32>(2);
  for (const u32 last : {1U, 4U, std::numeric_limits<u32>::max()}) {
    segmented_reduce(stream(), values, stream().upload({0U, 2U, last}), sums);
    EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"`offsets` gives segment 1"}, [&] { (void)stream().read(sums); }));
  }
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`offsets`", "3 elements"},
                         [&] { segmented_reduce(stream(), values, values.slice(0, 2), sums); }));
}

}  // namespace
}  // namespace reprise
