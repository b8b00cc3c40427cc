#include <malloc.h>

#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(MemoryUse);

constexpr u64 kMebibyte = u64{1} << 20U;

TEST_P(MemoryUse, StatsGiveLiveCachedAndPeakBytes) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  const Buffer<u8> kept = s.alloc<u8>(1000);
  (void)s.alloc<u8>(4096);
  const MemoryStats stats = watched.device.memory_stats();
  EXPECT_EQ(stats.live_bytes, 1024);
  EXPECT_EQ(stats.peak_bytes, 1024 + 4096);
  EXPECT_EQ(stats.live_bytes + stats.cached_bytes, watched->device_bytes);
}

TEST_P(MemoryUse, AStreamReusesItsOwnMemoryWithoutWaiting) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  watched->is_stalled = true;
  for (int turn = 0; turn < 100; ++turn) s.launch(poke, threads(1), s.alloc<u32>(kMebibyte / 4), 0, 1);
  EXPECT_EQ(watched->waits, 0);
  EXPECT_LT(watched->device_bytes, 9 * kMebibyte);
  watched->is_stalled = false;
}

TEST_P(MemoryUse, RunningOutGivesBackTheCacheThenThrowsWithTheFiguresAndTheDeviceGoesOn) {
  const WatchedDevice watched(GetParam(), {.memory_limit_bytes = 100 * kMebibyte});
  const Stream s = watched.device.new_stream();
  for (int round = 0; round < 2; ++round) {
    const Buffer<u32> first = s.alloc<u32>(10 * kMebibyte);
    keep_busy(s);
    s.launch(poke, threads(1), first, 0, 1);
    s.launch(poke, threads(1), s.alloc<u32>(10 * kMebibyte), 0, 1);
  }
  const Buffer<u8> large = s.alloc<u8>(90 * kMebibyte);
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {"20971520 bytes were requested", "94371840 are live", "104857600"},
                         [&] { (void)s.alloc<u8>(20 * kMebibyte); }));
  EXPECT_EQ(s.read_value(s.upload({7U})), 7);
  s.sync();
}

TEST_P(MemoryUse, TheDriversOwnRefusalIsOutOfMemoryToo) {
  const DeviceInfo& info = device().info();
  if (info.kind != DeviceKind::discrete_gpu) GTEST_SKIP() << "filling this device would fill the host";
  if (setting("REPRISE_TEST_FILL_DEVICE", 0) == 0) GTEST_SKIP() << "it starves other users of the GPU";
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  std::vector<Buffer<u8>> hoard;
  const u64 size_bytes = std::min(info.max_buffer_bytes / 2, info.memory_bytes / 16);
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {"are live"}, [&] {
    while (hoard.size() * size_bytes < 2 * info.memory_bytes) hoard.push_back(s.alloc<u8>(size_bytes));
  }));
  hoard.clear();
  EXPECT_EQ(s.read_value(s.upload({7U})), 7);
}

TEST_P(MemoryUse, AReplayWhoseTemporariesDoNotFitMarksItsOutputs) {
  const WatchedDevice watched(GetParam(), {.memory_limit_bytes = 16 * kMebibyte});
  const Stream s = watched.device.new_stream();
  const auto step = record(watched.device, [](Stream& r, Buffer<u32> out, Scalar<u64> count) {
    const Buffer<u32> scratch = r.alloc<u32>(count).slice(0, 1);
    r.fill(scratch, 4);
    r.copy(scratch, out);
  });
  const Buffer<u32> out = s.upload({0U});
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {"replay"}, [&] { s.replay(step, out, 8 * kMebibyte); }));
  EXPECT_TRUE(is_marked(s, out, ErrorCode::out_of_memory));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"largest buffer"}, [&] { s.replay(step, out, u64{1} << 50U); }));
  s.replay(step, out, 1);
  EXPECT_EQ(s.read_value(out), 4);
}

TEST_P(MemoryUse, TheCacheIsBoundedWhenSizesKeepGrowing) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  for (u64 size = 17; size < 64; size += 3) {
    s.launch(poke, threads(1), s.alloc<u32>(size * kMebibyte / 4), 0, 1);
    s.sync();
    EXPECT_LE(watched->device_bytes, (128 + 66) * kMebibyte);
  }
}

TEST_P(MemoryUse, ManyLaunchesAndReplaysLeaveHostAndDeviceMemoryLevel) {
  const u64 commands = setting("REPRISE_TEST_SOAK", 6000);
  const auto step = record(device(), [](Stream& s, Buffer<u32> x) {
    const Buffer<u32> between = s.alloc<u32>(1);
    s.copy(x, between);
    s.launch(add, threads(1), between, x, 1);
  });
  const Buffer<u32> x = stream().upload({0U});
  const auto run = [&](u64 turns) {
    for (u64 turn = 1; turn <= turns; ++turn) {
      stream().launch(add, threads(1), x, stream().alloc<u32>(1), 1);
      stream().replay(step, x);
      if (turn % 200 == 0) stream().sync();
    }
    stream().sync();
    const MemoryStats stats = device().memory_stats();
    return std::pair(mallinfo2().uordblks + mallinfo2().hblkhd, stats.live_bytes + stats.cached_bytes);
  };
  const auto [host_before, device_before] = run(commands / 6);
  const auto [host_after, device_after] = run(commands - commands / 6);
  EXPECT_EQ(stream().read_value(x), commands);
  EXPECT_EQ(device_after, device_before);
  // A driver's pools follow how far the host got ahead, which is bounded but not the same each time.
  EXPECT_LT(host_after, host_before + (GetParam() == "reference" ? kMebibyte / 16 : 16 * kMebibyte));
  RecordProperty("host_growth_bytes", std::to_string(static_cast<i64>(host_after - host_before)));
}

TEST(Backlog, AStreamThatNeverWaitsHasABoundedNumberOfCommandsInFlight) {
  const WatchedDevice watched("reference");
  const Stream s = watched.device.new_stream();
  const Buffer<u32> x = s.upload({0U});
  watched->is_stalled = true;
  std::thread producer([&] {
    for (int launch = 0; launch < 20'000; ++launch) s.launch(increment, threads(1), x);
  });
  while (watched->waits == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_LE(watched->launches, 16'384);
  watched->is_stalled = false;
  producer.join();
  EXPECT_EQ(s.read_value(x), 20'000);
}

}  // namespace
}  // namespace reprise::test
