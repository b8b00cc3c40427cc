#include <future>
#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Readback);

using namespace std::chrono_literals;
const DeviceOptions kTinyRing{.staging_slots = 2, .staging_slot_bytes = 256};

TEST_P(Readback, AnyOffsetAndLengthArrivesThroughAnyRing) {
  std::vector<u8> bytes(3000);
  for (std::size_t index = 0; index < bytes.size(); ++index) bytes[index] = static_cast<u8>(index * 7 + index / 256);
  for (const u32 slots : {1U, 3U}) {
    const WatchedDevice watched(GetParam(), {.staging_slots = slots, .staging_slot_bytes = 256});
    const Stream s = watched.device.new_stream();
    const Buffer<u8> x = s.upload(bytes);
    for (const auto& [offset, count] : {std::pair(0, 3000), {1, 255}, {3, 257}, {511, 1025}, {2999, 1}, {7, 0}}) {
      EXPECT_EQ(s.read(x.slice(offset, count)), std::vector(bytes.begin() + offset, bytes.begin() + offset + count));
    }
    EXPECT_EQ(watched.device.memory_stats().staging_slots, slots);
  }
}

TEST_P(Readback, LargeTransfersGoInChunksBothWays) {
  const Values values = counting((u64{45} << 20U) / sizeof(u32) + 3);
  const Buffer<u32> x = stream().upload(values);
  Values back(values.size() - 1);
  stream().read_into(x.slice(1, back.size()), back);
  EXPECT_TRUE(std::equal(back.begin(), back.end(), values.begin() + 1));
  const MemoryStats stats = device().memory_stats();
  EXPECT_EQ(stats.staging_slots, 3);
  EXPECT_EQ(stats.staging_bytes, u64{12} << 20U);
}

TEST_P(Readback, AReadThatFailsLeavesTheCallersSpanAlone) {
  const WatchedDevice watched(GetParam(), kTinyRing);
  const Stream s = watched.device.new_stream();
  const Buffer<u32> x = s.upload(counting(1000));
  fault_into(s, x.slice(999, 1));
  Values values(1000, 5);
  EXPECT_THROW(s.read_into(x, values), Error);
  EXPECT_THAT(values, Each(5));
}

TEST_P(Readback, BadArgumentsAreNamedWithTheirValues) {
  const Buffer<u32> x = stream().upload(counting(4));
  Values three(3);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"values", "4 elements", "3 elements"},
                         [&] { stream().read_into(x, three); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"index", "less than 4", "received 9"},
                         [&] { (void)stream().read_value(x, 9); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"read_view", "buffer", "empty handle"},
                         [&] { (void)stream().read_view(Buffer<u32>()); }));
  EXPECT_EQ(stream().read_value(x, 3), 3);
}

TEST_P(Readback, AFutureHoldsTheValuesAsTheyWereWhenItWasMade) {
  const Buffer<u32> x = stream().upload({1U});
  keep_busy(stream());
  const Future<u32> first = stream().read_async(x);
  fault_into(stream(), x);
  const Future<u32> second = stream().read_async(x);
  stream().fill(x, 3);
  std::promise<u32> delivered;
  stream().read_async(x).on_complete([&](const Future<u32>& done) { delivered.set_value(done.get()[0]); });
  EXPECT_EQ(delivered.get_future().get(), 3);
  EXPECT_TRUE(first.wait_for(0s));
  EXPECT_THAT(first.get(), ElementsAre(1));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"read_async"}, [&] { (void)second.get(); }));
}

TEST_P(Readback, TheRingGrowsInStepsOf256BytesAndIsTrimmedAgain) {
  const WatchedDevice watched(GetParam(), kTinyRing);
  const Stream s = watched.device.new_stream();
  const Buffer<u32> x = s.upload(counting(100));
  const auto ring = [&] {
    const MemoryStats stats = watched.device.memory_stats();
    return std::tuple(stats.staging_slots, stats.borrowed_slots, stats.staging_bytes);
  };
  {
    const ReadView<u32> first = s.read_view(x.slice(0, 64));
    const ReadView<u32> second = s.read_view(x.slice(1, 1));
    EXPECT_EQ(ring(), std::tuple(2, 2, 512));
    const ReadView<u32> third = s.read_view(x.slice(2, 1));
    const ReadView<u32> large = s.read_view(x.slice(3, 65));
    EXPECT_EQ(ring(), std::tuple(4, 4, 512 + 256 + 512));
    EXPECT_EQ(first.get()[63], 63);
    EXPECT_EQ(second.get()[0], 1);
    EXPECT_EQ(third.get()[0], 2);
    EXPECT_EQ(large.get()[64], 67);
  }
  EXPECT_EQ(ring(), std::tuple(2, 0, 512));
}

TEST_P(Readback, ASlotThatIsReturnedEarlyStaysBorrowedUntilItsCopySettles) {
  const WatchedDevice watched(GetParam(), kTinyRing);
  const Stream s = watched.device.new_stream();
  const Buffer<u32> x = s.upload({1U});
  watched->is_stalled = true;
  {
    const ReadView<u32> view = s.read_view(x);
    EXPECT_FALSE(view.wait_for(1ms));
  }
  EXPECT_EQ(watched.device.memory_stats().borrowed_slots, 1);
  watched->is_stalled = false;
  s.sync();
  EXPECT_EQ(watched.device.memory_stats().borrowed_slots, 0);
}

TEST_P(Readback, CloseDisposesOfReadsAtOnceAndFreesMemoryOnlyWhenTheCopiesSettle) {
  const WatchedDevice watched(GetParam(), kTinyRing);
  const Stream s = watched.device.new_stream();
  Buffer<u32> x = s.upload({1U});
  std::optional<ReadView<u32>> seen = s.read_view(x);
  const std::span<const u32> values = seen->get();
  watched->is_stalled = true;
  std::optional<ReadView<u32>> pending = s.read_view(x);
  std::thread waiter([&] { EXPECT_TRUE(fails_with(ErrorCode::disposed, {"closed"}, [&] { (void)pending->get(); })); });
  const u64 host_bytes = watched->host_bytes;
  watched.device.close();
  watched.device.close();
  waiter.join();
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { (void)s.read(x); }));
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { s.fill(x, 1); }));
  EXPECT_EQ(values[0], 1);
  x = {};
  seen.reset();
  pending.reset();
  EXPECT_EQ(watched->host_bytes, host_bytes);
  EXPECT_EQ(watched.device.memory_stats().borrowed_slots, 1);

  watched->is_stalled = false;
  while (watched->host_bytes + watched->device_bytes != 0) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(watched.device.memory_stats().staging_slots, 0);
}

TEST_P(Readback, OpeningAfterCloseGivesAFreshDevice) {
  const Device closed = Device::open(GetParam(), kTinyRing);
  closed.close();
  const Device fresh = Device::open(GetParam(), kTinyRing);
  EXPECT_NE(fresh, closed);
  const Stream s = fresh.new_stream();
  EXPECT_EQ(s.read_value(s.upload({4U})), 4);
  fresh.close();
}

}  // namespace
}  // namespace reprise::test
