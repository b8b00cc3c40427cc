#include <gmock/gmock.h>

#include <thread>

#include "backends/vulkan/probe.hpp"

namespace reprise::test {
namespace {

using testing::Each;
using VulkanQueues = VulkanProbe;
using VulkanReplay = VulkanProbe;

const Kernel add{"add",
                 [](Span<const u32> x, Span<u32> out, Val<u32> amount) { out[global_id()] = x[global_id()] + amount; }};
const Kernel increment{"increment", [](Span<u32> x) { x[global_id()] += 1; }};
const Kernel decrement{"decrement", [](Span<u32> x) { x[global_id()] -= 1; }};

Buffer<u32> zeros(const Stream& stream, u32 count) { return stream.upload(std::vector<u32>(count)); }

/// Counts `left` down to zero, and `total` up, a turn at a time.
auto record_countdown(const Device& device) {
  return record(device, [](Stream& s, Buffer<u32> left, Buffer<u32> total) {
    s.repeat_while(left, 1'000'000, [&] {
      s.launch(decrement, threads(1), left);
      s.launch(increment, threads(total.extent()), total);
    });
  });
}

TEST_F(VulkanQueues, ABarrierComesOnlyBetweenCommandsWhoseBytesConflict) {
  const Stream stream = open();
  const Buffer<u32> input = zeros(stream, 4);
  const Buffer<u32> out = zeros(stream, 12);
  // The first launch on a queue also clears the words through which kernels report faults.
  stream.launch(add, threads(4), input, out, 0);
  stream.sync();
  const u32 before = calls().barriers;
  for (u32 part = 0; part < 3; ++part) stream.launch(add, threads(4), input, out.slice(4 * part, 4), 1);
  EXPECT_EQ(calls().barriers - before, 0);
  stream.launch(increment, threads(2), out.slice(3, 2));
  EXPECT_EQ(calls().barriers - before, 1);
  stream.launch(add, threads(1), input, out.slice(0, 1), 5);
  EXPECT_EQ(calls().barriers - before, 1);
  stream.launch(increment, threads(1), input);
  EXPECT_EQ(calls().barriers - before, 2);
  EXPECT_THAT(stream.read(out), testing::ElementsAre(5, 1, 1, 2, 2, 1, 1, 1, 1, 1, 1, 1));
}

TEST_F(VulkanQueues, ABarrierCoversTheStageThatNeedsItAndBetweenKernelsNoOther) {
  const Stream stream = open();
  const Buffer<u32> x = zeros(stream, 1);
  const Buffer<u32> y = zeros(stream, 1);
  const Buffer<u32> copied = stream.alloc<u32>(1);
  stream.launch(increment, threads(1), x);
  stream.launch(add, threads(1), x, y, 1);
  EXPECT_EQ(calls().last_barrier_stages, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  // This conflicts only with the launch before that barrier.
  stream.copy(x, copied);
  EXPECT_NE(calls().last_barrier_stages & VK_PIPELINE_STAGE_TRANSFER_BIT, 0);
  stream.launch(increment, threads(y, 1), x);
  EXPECT_NE(calls().last_barrier_stages & VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0);
  EXPECT_EQ(stream.read_value(copied), 1);
  EXPECT_EQ(stream.read_value(x), 2);
}

TEST_F(VulkanQueues, LaunchesShareCommandBuffersThatAreUsedAgain) {
  const Stream stream = open();
  const Buffer<u32> x = zeros(stream, 1);
  const auto run = [&] {
    for (u32 launch = 0; launch < 100; ++launch) stream.launch(increment, threads(1), x);
    stream.sync();
  };
  run();
  EXPECT_LT(calls().submissions, 10);
  const u32 command_buffers = calls().command_buffers;
  const u32 allocations = calls().allocations;
  for (u32 again = 0; again < 3; ++again) run();
  EXPECT_EQ(calls().command_buffers, command_buffers);
  EXPECT_EQ(calls().allocations, allocations);
  EXPECT_EQ(stream.read_value(x), 400);
}

TEST_F(VulkanQueues, WorkThatFollowsALoopWaitsForItEvenOnOneNativeQueue) {
  const Stream stream = open("queues");
  const Stream other = stream.device().new_stream();
  const auto countdown = record_countdown(stream.device());
  const Buffer<u32> total = zeros(stream, 3);
  stream.replay(countdown, stream.upload({200U}), total);
  other.launch(increment, threads(3), total);
  other.replay(countdown, other.upload({100U}), total);
  stream.launch(increment, threads(3), total);
  EXPECT_THAT(stream.read(total), Each(302));
}

TEST_F(VulkanQueues, ALossBetweenALoopsRoundsReachesEveryStreamAndHangsNone) {
  const Stream stream = open();
  const Stream other = stream.device().new_stream();
  const auto countdown = record_countdown(stream.device());
  const Buffer<u32> left = stream.upload({900'000U});
  const Buffer<u32> total = zeros(stream, 1);
  stream.replay(countdown, left, total);
  other.launch(increment, threads(1), total);
  calls().lose_after = calls().submissions + 2;
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"VK_ERROR_DEVICE_LOST"}, [&] { other.sync(); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { static_cast<void>(stream.read(total)); }));
}

TEST_F(VulkanQueues, ExitWithALoopInFlightIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_at_once = [&] {
    const Stream stream = open();
    stream.replay(record_countdown(stream.device()), stream.upload({900'000U}), zeros(stream, 1));
    stream.flush();
    std::exit(0);
  };
  EXPECT_EXIT(exit_at_once(), testing::ExitedWithCode(0), "");
}

TEST_F(VulkanReplay, NewBuffersScalarsAndSizesEncodeNothing) {
  const Stream stream = open();
  const auto step = record(stream.device(), [](Stream& s, Buffer<const u32> x, Buffer<u32> out, Scalar<u32> amount) {
    const Buffer<u32> between = s.alloc<u32>(x.extent());
    s.launch(add, threads(x.extent()), x, between, amount);
    s.launch(add, threads(x.extent()), between, out, amount);
  });
  bool has_run = false;
  for (const u32 size : {1U, 700U, 5U, 1U}) {
    const Buffer<u32> x = zeros(stream, size);
    const Buffer<u32> out = zeros(stream, size);
    stream.sync();
    const u32 begun = calls().begun;
    const u32 submissions = calls().submissions;
    stream.replay(step, x, out, size);
    stream.sync();
    if (std::exchange(has_run, true)) {
      EXPECT_EQ(calls().begun, begun);
      EXPECT_EQ(calls().submissions, submissions + 1);
    }
    EXPECT_THAT(stream.read(out), Each(2 * size));
  }
}

TEST_F(VulkanReplay, StepsWithNoEdgeBetweenThemShareABarrier) {
  const Stream stream = open();
  const auto barriers_for = [&](u32 chains) {
    std::vector<Buffer<u32>> buffers(chains);
    for (Buffer<u32>& buffer : buffers) buffer = zeros(stream, 1);
    stream.sync();
    const u32 before = calls().barriers;
    stream.replay(record(stream.device(), [&](Stream& s) {
      for (const Buffer<u32>& buffer : buffers) {
        for (u32 link = 0; link < 3; ++link) s.launch(increment, threads(1), buffer);
      }
    }));
    stream.sync();
    return calls().barriers - before;
  };
  // A first replay also sets up what reports its faults.
  barriers_for(1);
  EXPECT_EQ(barriers_for(5), barriers_for(1));
}

TEST_F(VulkanReplay, ReplaysQueuedBehindALoopShareABoundedNumberOfTables) {
  const Stream stream = open();
  const Buffer<u32> total = zeros(stream, 1);
  const auto step =
      record(stream.device(), [&](Stream& s, Scalar<u32> amount) { s.launch(add, threads(1), total, total, amount); });
  stream.replay(record_countdown(stream.device()), stream.upload({300U}), total);
  const u32 before = calls().command_buffers;
  for (u32 amount = 1; amount <= 100; ++amount) stream.replay(step, amount);
  EXPECT_LE(calls().command_buffers - before, 16);
  EXPECT_EQ(stream.read_value(total), 300 + 5050);
}

TEST_F(VulkanReplay, ALoopTakesFarFewerSubmissionsThanTurnsAndNeedsNoWaiter) {
  const Stream stream = open();
  const Buffer<u32> total = zeros(stream, 1);
  const auto countdown = record_countdown(stream.device());
  stream.replay(countdown, stream.upload({500U}), total);
  stream.flush();
  const u32 first_rounds = calls().submissions;
  for (u32 turn = 0; turn < 10'000 && calls().submissions < std::min(first_rounds + 1, 10U); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_GE(calls().submissions, std::min(first_rounds + 1, 10U));
  EXPECT_EQ(stream.read_value(total), 500);
  EXPECT_LT(calls().submissions, 30);
}

TEST_F(VulkanReplay, NestedLoopsStopOnTheirExactTurnsWhereverABatchEnds) {
  const Stream stream = open();
  const auto triangle = record(stream.device(), [](Stream& s, Buffer<u32> rows, Buffer<u32> total) {
    s.repeat_while(rows, 100, [&] {
      const Buffer<u32> left = s.alloc<u32>(1);
      s.launch(add, threads(1), rows, left, 0);
      s.repeat_while(left, 100, [&] {
        s.launch(increment, threads(left, 1), total);
        s.launch(decrement, threads(1), left);
      });
      s.repeat(2, [&] { s.launch(increment, threads(1), total); });
      s.launch(decrement, threads(1), rows);
    });
  });
  for (const u32 rows : {0U, 1U, 14U}) {
    const Buffer<u32> total = zeros(stream, 1);
    stream.replay(triangle, stream.upload({rows}), total);
    EXPECT_EQ(stream.read_value(total), rows * (rows + 1) / 2 + 2 * rows);
  }
}

}  // namespace
}  // namespace reprise::test
