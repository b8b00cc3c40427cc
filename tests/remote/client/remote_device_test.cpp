// What a remote device promises beyond the conformance suite.

#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "remote/client/open.hpp"
#include "remote/protocol.hpp"
#include "remote/worker/worker_thread.hpp"

namespace reprise::test {
namespace {

using In = Buffer<const u32>;
using Out = Buffer<u32>;

/// What passed while `body` ran.
DeviceStats traffic_of(const Device& device, detail::FunctionRef<void()> body) {
  const DeviceStats before = device.stats();
  body();
  const DeviceStats after = device.stats();
  return {after.bytes_sent - before.bytes_sent,       after.bytes_received - before.bytes_received,
          after.messages_sent - before.messages_sent, after.messages_received - before.messages_received,
          after.round_trips - before.round_trips,     after.bytes_saved - before.bytes_saved};
}

// out[first..] = x[first..] + launches * amount, through temporaries.
auto record_chain(const Device& device, u32 launches) {
  return record(device, [&](Stream& s, In x, Out out, Scalar<u32> amount, Scalar<u64> first) {
    const Scalar<u64> count = x.extent() - first;
    x = x.slice(first, count);
    for (u32 launch = 1; launch < launches; ++launch) {
      const Out next = s.alloc<u32>(count);
      s.launch(add, threads(count), x, next, amount);
      x = next;
    }
    s.launch(add, threads(count), x, out.slice(first, count), amount);
  });
}

AnyKernel adding(u32 amount) {
  return Kernel("adding", [&](Span<u32> x) { x[global_id()] += constant(amount); });
}

class RemoteDevice : public testing::Test {
 protected:
  WorkerThread worker;
  const Device device = worker.open();
  const Stream stream = device.new_stream();
};

TEST_F(RemoteDevice, HasItsServersNameAndItsDevicesLimits) {
  const Device local = Device::open("reference");
  EXPECT_EQ(device.info().name, "tcp://test:1/reference");
  EXPECT_EQ(device.info().description, local.info().description);
  EXPECT_EQ(device.info().max_group_size, local.info().max_group_size);
  EXPECT_GT(device.stats().bytes_received, 0);
  EXPECT_EQ(local.stats().bytes_received, 0);
}

TEST_F(RemoteDevice, AFirstUseRegistersAndRunsInOneMessage) {
  const DeviceStats first = traffic_of(device, [&] {
    const Out x = stream.upload({1U, 2U});
    stream.launch(increment, threads(2), x);
    const auto step = record_chain(device, 3);
    stream.replay(step, x, x, 10, 0);
    EXPECT_EQ(device.stats().round_trips, 0);
    stream.sync();
  });
  EXPECT_EQ(first.messages_sent, 1);
  EXPECT_EQ(first.round_trips, 1);
}

TEST_F(RemoteDevice, ALaterReplaySendsOnlyWhatChangedHoweverLongItsRecording) {
  const Out x = stream.upload(counting(8));
  const Out out = stream.alloc<u32>(8);
  const auto bytes_of_turns = [&](u32 launches) {
    const auto step = record_chain(device, launches);
    const auto turn = [&](u32 amount, u32 first) {
      return traffic_of(device, [&] {
        stream.replay(step, x, out, amount, first);
        EXPECT_EQ(stream.read_value(out, 7), 7 + launches * amount);
      });
    };
    const DeviceStats first = turn(1, 0);
    const DeviceStats changed = turn(2, 3);
    const DeviceStats same = turn(2, 3);
    EXPECT_LT(changed.bytes_sent, first.bytes_sent / 20);
    EXPECT_LT(changed.bytes_sent, 512);
    EXPECT_LT(same.bytes_sent, changed.bytes_sent);
    EXPECT_GT(changed.bytes_saved, first.bytes_sent * 9 / 10);
    EXPECT_EQ(changed.round_trips, 1);
    EXPECT_EQ(changed.messages_sent, 1);
    return changed.bytes_sent;
  };
  const u64 of_500 = bytes_of_turns(500);
  EXPECT_LE(bytes_of_turns(5000), of_500);
}

TEST_F(RemoteDevice, ARecordingIsSentOnceEvenIfItsArgumentsLaterOverlap) {
  const auto step = record_chain(device, 50);
  const Out x = stream.upload(counting(8));
  stream.replay(step, x, stream.alloc<u32>(8), 1, 0);
  stream.sync();
  const DeviceStats overlapping = traffic_of(device, [&] {
    stream.replay(step, x, x, 1, 0);
    EXPECT_EQ(stream.read_value(x), 50);
  });
  EXPECT_LT(overlapping.bytes_sent, 512);
}

TEST_F(RemoteDevice, ALargeTransferCostsLittleBeyondItsBytes) {
  const Values values = counting(5'000'001);
  const DeviceStats both =
      traffic_of(device, [&] { EXPECT_TRUE(stream.read_async(stream.upload(values)).get() == values); });
  EXPECT_LT(both.bytes_sent, values.size() * sizeof(u32) + 2000);
  EXPECT_LT(both.bytes_received, values.size() * sizeof(u32) + 2000);
  EXPECT_GE(both.messages_received, 5);
}

TEST_F(RemoteDevice, WhenItsWorkerGoesEveryPendingAndLaterCallSaysWhy) {
  const Out x = stream.upload({1U});
  const auto step = record(device, [&](Stream& s) { s.fill(x, 2); });
  stream.launch(increment, threads(1), x);
  worker.hang_up("the plug was pulled");
  const auto is_lost = [](detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::device_lost, {"the plug was pulled"}, call);
  };
  EXPECT_TRUE(is_lost([&] { stream.sync(); }));
  EXPECT_TRUE(is_lost([&] { (void)stream.read(x); }));
  EXPECT_TRUE(is_lost([&] { stream.replay(step); }));
  EXPECT_TRUE(is_lost([&] { (void)increment.source(device); }));
}

TEST_F(RemoteDevice, ClosingLetsTheWorkerGoThoughHandlesRemain) {
  const Out x = stream.upload({1U});
  stream.launch(increment, threads(1), x);
  device.close();
  EXPECT_THAT(worker.wait_for_end(), testing::HasSubstr("done with the device"));
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { (void)stream.read(x); }));
}

TEST(RemoteCache, EvictionIsInvisible) {
  // Room for a few kernels. The worker ends a connection that passes it.
  WorkerThread worker({.cache_bytes = 12'000});
  const Device device = worker.open();
  const Stream stream = device.new_stream();
  const Out x = stream.upload({0U});
  const std::vector<Argument> arguments{x};
  std::vector<AnyKernel> kernels;
  std::vector<Recording<>> recordings;
  for (u32 index = 0; index < 12; ++index) {
    kernels.push_back(adding(index));
    recordings.push_back(record(device, [&](Stream& s) {
      s.launch(kernels[index], threads(1), arguments);
      s.launch(kernels[index / 2], threads(1), arguments);
    }));
  }
  u32 expected = 0;
  const auto round = [&] {
    for (u32 step = 0; step < 12; ++step) {
      const u32 index = step * 5 % 12;
      stream.replay(recordings[index]);
      stream.launch(kernels[step], threads(1), arguments);
      expected += index + index / 2 + step;
    }
    EXPECT_EQ(stream.read_value(x), expected);
  };
  const u64 first_bytes = traffic_of(device, round).bytes_sent;
  EXPECT_GT(traffic_of(device, round).bytes_sent, first_bytes / 2);
}

TEST(RemoteCache, ARecordingLargerThanAllOfItFailsItsReplayAndNothingElse) {
  WorkerThread worker({.cache_bytes = 12'000});
  const Stream stream = worker.open().new_stream();
  const Out x = stream.upload({0U});
  const Out out = stream.alloc<u32>(1);
  stream.replay(record_chain(stream.device(), 500), x, out, 1, 0);
  EXPECT_TRUE(is_marked(stream, out, ErrorCode::too_large, {"12000 bytes", "cache"}));
  stream.replay(record_chain(stream.device(), 2), x, out, 1, 0);
  EXPECT_EQ(stream.read_value(out), 2);
}

TEST(RemoteMemory, ABufferIsFreedOnceWithItsLastHandleWhateverBecameOfItsCommands) {
  constexpr u64 kLimitBytes = u64{40} << 20U;
  WorkerThread worker({.memory_limit_bytes = kLimitBytes});
  const Device device = worker.open();
  const Stream first = device.new_stream();
  const Stream second = device.new_stream();
  EXPECT_EQ(device.info().memory_bytes, kLimitBytes);
  // Each is most of the limit, and larger than the last, so the worker must really have let that one go.
  for (u32 round = 0; round < 6; ++round) {
    Out large = first.alloc<u32>((u64{21} + 3 * round) << 18U);
    const Out shared = large.slice(0, 1);
    first.fill(shared, round);
    second.replay(record(device, [&](Stream& s) { s.launch(increment, threads(1), shared); }));
    fault_into(second, large.slice(1, 1));
    first.launch(increment, threads(1), large.slice(1, 1));
    first.launch(uncompilable, threads(1), shared, large.slice(2, 1));
    large = {};
    EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {"41943040"}, [&] { (void)second.alloc<u8>(kLimitBytes / 2); }));
    EXPECT_EQ(second.read_value(shared), round + 1);
  }
  EXPECT_EQ(device.memory_stats().live_bytes, 0);
}

TEST(RemoteMemory, CheckedModeFindsSkippedElementsThoughTheWorkerHasZeroedThem) {
  WorkerThread worker;
  const Stream stream = worker.open({.checked = true}).new_stream();
  // The second time, in memory that held a result.
  for (int round = 0; round < 2; ++round) {
    const Out x = stream.alloc<u32>(3);
    stream.launch(poke, threads(1), x, 0, 7);
    EXPECT_TRUE(is_marked(stream, x, ErrorCode::not_computed, {"element 1"}));
    EXPECT_EQ(stream.read_value(x), 7);
    stream.launch(increment, threads(3), x);
    EXPECT_TRUE(is_marked(stream, x, ErrorCode::kernel_fault, {"which nothing has written"}));
    stream.fill(x, 1);
    EXPECT_THAT(stream.read(x), Each(1));
  }
}

TEST(RemoteOpen, WhatTheWorkerCannotOpenIsTheClientsError) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"abacus"}, [] { WorkerThread({}, "abacus").open(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"message_buffer_bytes", "on a remote device"},
                         [] { WorkerThread().open({.message_buffer_bytes = u64{1} << 30U}); }));
}

TEST(RemoteOpen, AServerThatTalksNonsenseIsALostDevice) {
  using detail::remote::Connection;
  auto [client, server] = Connection::pair({.peer = "tcp://test:1"});
  server->send(std::as_bytes(std::span("this is no reply")));
  const auto open = [&client = client] { detail::remote::open(std::move(client), "tcp://test:1", {}); };
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"tcp://test:1 broke the protocol"}, open));
}

}  // namespace
}  // namespace reprise::test
