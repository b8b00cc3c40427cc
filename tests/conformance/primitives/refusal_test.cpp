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
