#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using primitives::Method;
using primitives::Payload;
using test::fails_with;
using test::for_each_method;
using test::random_values;

REPRISE_CONFORMANCE_SUITE(Compact);

Buffer<const bool> upload_flags(const Stream& stream, const std::vector<u8>& flags) {
  return Buffer<const bool>(stream.upload(element_type_of<bool>(), std::as_bytes(std::span(flags))));
}

template <class T>
std::vector<T> read_kept(const Stream& stream, const Buffer<T>& kept, const Buffer<u32>& kept_count) {
  return stream.read(kept.slice(0, stream.read_value(kept_count)));
}

TEST_P(Compact, KeptValuesOfAnyTypeComeFirstInTheirOrder) {
  using Point = Vec<f32, 3>;
  const Buffer<const Point> points = stream().upload({Point{1, 2, 3}, Point{4, 5, 6}, Point{7, 8, 9}});
  const Buffer<const bool> keep = stream().upload({true, false, true});
  const Buffer<Point> kept = stream().alloc<Point>(3);
  const Buffer<u32> kept_count = stream().alloc<u32>(1);
  compact(stream(), points, keep, kept, kept_count);
  EXPECT_EQ(read_kept(stream(), kept, kept_count), (std::vector{Point{1, 2, 3}, Point{7, 8, 9}}));
  const Buffer<u32> indices = stream().alloc<u32>(3);
  compact_indices(stream(), keep, indices, kept_count);
  EXPECT_EQ(read_kept(stream(), indices, kept_count), (std::vector{0U, 2U}));
}

TEST_P(Compact, ARecordingTakesAnySizeAndACountOnTheDevice) {
  const auto values = random_values<u32>(9000);
  std::vector<u8> flags = random_values<u8>(9000, 1);
  std::fill_n(flags.begin() + 1000, 2000, 0);
  std::fill_n(flags.begin() + 4000, 2000, 1);
  const Buffer<const u32> input = stream().upload(values);
  const Buffer<const bool> keep = upload_flags(stream(), flags);
  const Buffer<u32> kept_count = stream().alloc<u32>(1);
  for_each_method(device(), [&](const Method& method) {
    const auto compacting = record(device(), [&](Stream& s, Buffer<u32> kept, Buffer<const u32> count) {
      compact(s, method, Payload::values, input.slice(0, kept.extent()), keep.slice(0, kept.extent()), kept, kept_count,
              count);
    });
    const u32 tile = method.shape(3, 500).tile_size();
    for (const auto& [size, count] :
         {std::pair{9000U, 9000U}, {0U, 9U}, {9000U, 0U}, {9000U, 2 * tile}, {tile + 1, 9000U}}) {
      const Buffer<u32> kept = stream().alloc<u32>(size);
      stream().replay(compacting, kept, stream().upload({count}));
      std::vector<u32> expected;
      for (u32 at = 0; at < std::min(size, count); ++at) {
        if (flags[at] != 0) expected.push_back(values[at]);
      }
      EXPECT_EQ(read_kept(stream(), kept, kept_count), expected) << size << " " << count;
    }
  });
}

TEST_P(Compact, ItsCountFeedsTheNextPrimitiveWithNoRead) {
  const Buffer<const bool> keep = upload_flags(stream(), std::vector<u8>(10'000, 1));
  const Buffer<u32> indices = stream().alloc<u32>(10'000);
  const Buffer<u32> kept_count = stream().alloc<u32>(1);
  compact_indices(stream(), keep, indices, kept_count, stream().upload({9000U}));
  EXPECT_EQ(stream().read_value(reduce(stream(), indices, Combine::add, kept_count)), 8999U * 9000 / 2);
}

TEST_P(Compact, BadArgumentsAreNamed) {
  const Buffer<u32> x = stream().upload({1U, 2U});
  const Buffer<bool> keep = stream().upload({true, true});
  const auto is_refused = [](std::string_view fragment, detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::invalid_argument, {"compact", fragment}, call);
  };
  EXPECT_TRUE(is_refused("`keep`", [&] { compact(stream(), x, keep.slice(0, 1), x, x.slice(0, 1)); }));
  EXPECT_TRUE(is_refused("`kept`", [&] { compact(stream(), x, keep, x.slice(0, 1), x.slice(0, 1)); }));
  EXPECT_TRUE(is_refused("`kept_count`", [&] { compact_indices(stream(), keep, x, x); }));
}

}  // namespace
}  // namespace reprise
