// A primitive or a product that throws has failed as a launch does, though it may have queued nothing.

#include <gmock/gmock.h>
#include <reprise/matmul.hpp>
#include <reprise/random.hpp>

#include <functional>
#include <vector>

#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using test::fails_with;
using Output = const Buffer<u32>&;

REPRISE_CONFORMANCE_SUITE(RefusedPrimitives);

TEST_P(RefusedPrimitives, MarkEachOutputAndAreThrownOnce) {
  const Stream s = device().new_stream();
  const Buffer<const u32> three = s.upload({3U, 1U, 2U});
  const Buffer<const bool> flags = s.upload({true, false, true});
  const auto spare = [&] { return s.alloc<u32>(2); };
  const std::vector<std::function<void(Output)>> calls{
      [&](Output out) { reduce(s, three, out); },
      [&](Output out) { segmented_reduce(s, three, three.slice(0, 1), out); },
      [&](Output out) { inclusive_scan(s, three, out); },
      [&](Output out) { exclusive_scan(s, three, out); },
      [&](Output out) { sort(s, three, out); },
      [&](Output out) { sort_by_key(s, three, three, spare(), out); },
      [&](Output out) { sort_with_indices(s, three, spare(), out); },
      [&](Output out) { compact(s, three, flags, out, spare()); },
      [&](Output out) { compact_indices(s, flags, spare(), out); },
      [&](Output out) { histogram(s, flags, out); },
      [&](Output out) { histogram(s, three, 0, 1, out); },
      [&](Output out) { fill_normal(s, AnyBuffer(out), 1); },
      [&](Output out) { matmul(s, three, three, out, {.rows = 2, .columns = 1, .inner = 2}); }};
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const Buffer<u32> stale = s.upload({7U, 7U});
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {}, [&] { calls[index](stale); })) << index;
    EXPECT_NO_THROW(s.sync()) << index;
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"never computed"}, [&] { (void)s.read(stale); })) << index;
  }
}

TEST_P(RefusedPrimitives, NameAnOutputThatOverlapsWhatItMayNot) {
  const Stream s = device().new_stream();
  const Buffer<u32> all = s.upload({0U, 1U, 2U, 3U, 4U, 5U, 6U});
  const Buffer<u32> x = all.slice(0, 3);
  const Buffer<u32> shifted = all.slice(2, 3);
  const Buffer<u32> next = all.slice(3, 3);
  const Buffer<u32> last = all.slice(6, 1);
  const Buffer<const bool> flags = s.upload({true, false, true});
  const auto refuses = [](const char* output, const char* other, const std::function<void()>& call) {
    return fails_with(ErrorCode::invalid_argument, {output, other, "overlaps"}, call);
  };
  EXPECT_TRUE(refuses("`results`", "`values`", [&] { inclusive_scan(s, x, shifted); }));
  EXPECT_TRUE(refuses("`results`", "`count`", [&] { exclusive_scan(s, x, next, {.count = next}); }));
  EXPECT_TRUE(refuses("`results`", "`offsets`", [&] { segmented_reduce(s, x, next, next.slice(0, 2)); }));
  EXPECT_TRUE(refuses("`sorted_keys`", "`keys`", [&] { sort(s, shifted, x); }));
  EXPECT_TRUE(refuses("`indices`", "`sorted_keys`", [&] { sort_with_indices(s, x, x, x); }));
  EXPECT_TRUE(refuses("`sorted_values`", "`values`",
                      [&] { sort_by_key(s, s.upload({1U, 2U, 3U}), x, s.alloc<u32>(3), shifted); }));
  EXPECT_TRUE(refuses("`kept`", "`values`", [&] { compact(s, x, flags, x, last); }));
  EXPECT_TRUE(refuses("`kept_count`", "`count`", [&] { compact(s, x, flags, next, last, last); }));
  EXPECT_TRUE(refuses("`kept_count`", "`indices`", [&] { compact_indices(s, flags, x, x.slice(2, 1)); }));
  EXPECT_TRUE(refuses("`bins`", "`values`", [&] { histogram(s, x, x); }));
  EXPECT_TRUE(refuses("`bins`", "`values`",
                      [&] { (void)record(device(), [](Stream& r, Output out) { histogram(r, out, out); }); }));
}

TEST_P(RefusedPrimitives, DoNotIncludeNeighboursOrAnEmptySliceInside) {
  const Buffer<u32> all = stream().upload({1U, 1U, 7U, 7U});
  histogram(stream(), all.slice(0, 2), all.slice(2, 2));
  EXPECT_THAT(stream().read(all), testing::ElementsAre(1, 1, 0, 2));
  histogram(stream(), all.slice(1, 0), all);
  EXPECT_THAT(stream().read(all), testing::Each(0));
}

TEST_P(RefusedPrimitives, NameARowLengthThatDividesNothing) {
  const Buffer<u32> x = stream().upload({1U, 2U, 3U, 4U});
  for (const u32 length : {0U, 3U}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"`row_length` to be a divisor of 4"},
                           [&] { sort(stream(), x, x, {.row_length = length}); }));
  }
}

TEST_P(RefusedPrimitives, AProductMarksOnlyWhatItsRetryWrites) {
  const Buffer<const u32> two = stream().upload({2U, 3U});
  const Buffer<u32> out = stream().upload({7U, 7U});
  EXPECT_THROW(matmul(stream(), two, two, out, {.rows = 1, .columns = 1, .inner = 3}), Error);
  matmul(stream(), two, two, out, {.rows = 1, .columns = 1, .inner = 2});
  EXPECT_THAT(stream().read(out), testing::ElementsAre(13, 7));
}

TEST_P(RefusedPrimitives, DoomARecordingThatGoesOnWithoutThem) {
  const auto body = [](Stream& s, const Buffer<const u32>& keys, Output out) {
    EXPECT_THROW(sort(s, keys, out, {.key_bits = 99}), Error);
  };
  EXPECT_TRUE(fails_with(ErrorCode::incomplete_recording, {"key_bits"}, [&] { (void)record(device(), body); }));
}

}  // namespace
}  // namespace reprise
