#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Failures);

using In = Buffer<const u32>;
using Out = Buffer<u32>;
constexpr ErrorCode kFault = ErrorCode::kernel_fault;

TEST_P(Failures, AFailedCommandMarksJustTheBytesThatItWouldHaveWritten) {
  const Out x = stream().upload(counting(6));
  stream().launch(uncompilable, threads(2), x.slice(0, 2), x.slice(2, 2));
  EXPECT_THAT(stream().read(x.slice(0, 2)), ElementsAre(0, 1));
  EXPECT_THAT(stream().read(x.slice(4, 2)), ElementsAre(4, 5));
  EXPECT_TRUE(
      is_marked(stream(), x.slice(3, 2), ErrorCode::compile_failed, {"never computed", "declared by the test"}));
}

TEST_P(Failures, ACallThatThrowsMarksItsOutputsToo) {
  const Out x = stream().upload(counting(3));
  EXPECT_THROW(stream().launch(add, threads(1), x, x.slice(0, 1), -1), Error);
  EXPECT_THROW(stream().write(x.slice(1, 1), {1, 2}), Error);
  EXPECT_THROW(stream().copy(x.slice(0, 2), x.slice(2, 1)), Error);
  for (u32 index = 0; index < 3; ++index)
    EXPECT_TRUE(is_marked(stream(), x.slice(index, 1), ErrorCode::invalid_argument));
}

TEST_P(Failures, ACommandWhoseInputIsKnownToBeMarkedDoesNotRun) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  const Out x = s.upload({1U});
  const Out out = s.upload({1U});
  s.launch(uncompilable, threads(1), x, x);
  s.launch(add, threads(1), x, out, 1);
  EXPECT_TRUE(is_marked(s, out, ErrorCode::compile_failed));
  s.fill(x, 1);
  fault_into(s, x);
  EXPECT_THROW(s.sync(), Error);
  const u64 launches = watched->launches;
  s.launch(add, threads(1), x, out, 1);
  EXPECT_EQ(watched->launches, launches);
  EXPECT_TRUE(is_marked(s, out, kFault));
}

TEST_P(Failures, ALateFaultReachesWhatWasQueuedAfterItOnEveryStreamAndNothingElse) {
  const Stream second = device().new_stream();
  const Stream third = device().new_stream();
  const Out x = stream().upload(counting(4));
  const Out before = stream().alloc<u32>(2);
  const Out beside = stream().alloc<u32>(2);
  const Out derived = stream().alloc<u32>(2);
  const Out copied = stream().alloc<u32>(2);
  const Out after_repair = stream().alloc<u32>(2);
  keep_busy(stream());
  second.launch(add, threads(2), x.slice(0, 2), before, 1);
  fault_into(stream(), x.slice(0, 2));
  second.launch(add, threads(2), x.slice(2, 2), beside, 1);
  second.launch(add, threads(2), x.slice(0, 2), derived, 1);
  third.copy(derived, copied);
  stream().fill(x, 5);
  third.launch(add, threads(2), x, after_repair, 1);

  EXPECT_THAT(third.read(after_repair), Each(6));
  EXPECT_TRUE(is_marked(stream(), copied, kFault,
                        {"cause: kernel \"poke\"", "sample_kernels.cpp", "then:  kernel \"add\" used its output",
                         "then:  copy used its output"}));
  EXPECT_THAT(third.read(before), ElementsAre(1, 2));
  EXPECT_THAT(third.read(beside), ElementsAre(3, 4));
}

TEST_P(Failures, TheFirstCauseIsKeptThroughALongChain) {
  const Out x = stream().upload({0U});
  fault_into(stream(), x);
  for (int launch = 0; launch < 600; ++launch) stream().launch(increment, threads(2), x);
  EXPECT_TRUE(is_marked(stream(), x, kFault, {"cause: kernel \"poke\"", "592 more commands"}));
}

TEST_P(Failures, EachOfSeveralFaultsInFlightKeepsItsOwnReport) {
  std::vector<Out> buffers;
  for (int round = 0; round < 2; ++round) {
    buffers.clear();
    for (u32 index = 0; index < 6; ++index) {
      buffers.push_back(stream().upload({0U}));
      stream().launch(poke, threads(1000), buffers.back(), index % 2 * (40 + index), 9);
    }
    for (u32 index = 0; index < 6; index += 2) {
      EXPECT_EQ(stream().read_value(buffers[index]), 9);
      EXPECT_TRUE(is_marked(stream(), buffers[index + 1], kFault, {"element " + std::to_string(41 + index)}));
    }
  }
}

TEST_P(Failures, AWriteFillOrCopyClearsTheRangeThatItWrites) {
  const Out x = stream().alloc<u32>(4);
  fault_into(stream(), x);
  stream().write(x.slice(0, 1), {1});
  stream().fill(x.slice(1, 1), 2);
  stream().copy(x.slice(0, 1), x.slice(2, 1));
  EXPECT_THAT(stream().read(x.slice(0, 3)), ElementsAre(1, 2, 1));
  EXPECT_TRUE(is_marked(stream(), x, kFault));
}

TEST_P(Failures, ALaunchClearsOnlyWhatItIsSureToHaveStored) {
  const Out in = stream().upload(counting(4));
  const Out out = stream().alloc<u32>(4);
  const auto clears = [&](detail::FunctionRef<void()> launch) {
    stream().launch(uncompilable, threads(4), in, out);
    launch();
    return !is_marked(stream(), out, ErrorCode::compile_failed);
  };
  EXPECT_TRUE(clears([&] { stream().launch(add, threads(4), in, out, 1); }));
  EXPECT_TRUE(clears([&] { stream().launch(guarded_increment, groups(1), in, out); }));
  EXPECT_TRUE(clears([&] { stream().launch(reverse, threads(4), in, overwrite(out)); }));
  EXPECT_FALSE(clears([&] { stream().launch(reverse, threads(4), in, out); }));
  EXPECT_FALSE(clears([&] { stream().launch(poke, threads(4), out, 0, 1); }));
  EXPECT_FALSE(clears([&] { stream().launch(add, threads(0), in, overwrite(out), 1); }));
  EXPECT_FALSE(clears([&] { stream().launch(add, threads(in.slice(0, 1), 4), in, out, 1); }));
  EXPECT_FALSE(clears([&] { stream().launch(increment, threads(4), out); }));
  EXPECT_FALSE(clears([&] { stream().launch(add, threads(3), in, out, 1); }));
  EXPECT_THAT(stream().read(out.slice(0, 3)), ElementsAre(1, 2, 3));
}

TEST_P(Failures, RepeatingTheFailedLaunchClearsItsMark) {
  const Out out = stream().upload(counting(2));
  fault_into(stream(), out);
  stream().launch(poke, threads(2), out, 0, 7);
  stream().launch(poke, threads(1), out.slice(0, 1), 0, 7);
  EXPECT_TRUE(is_marked(stream(), out.slice(0, 1), kFault));
  stream().launch(poke, threads(1), out, 1, 8);
  EXPECT_THAT(stream().read(out), ElementsAre(7, 8));
}

TEST_P(Failures, RepeatingAFailedScatterLeavesTheFailureBeforeIt) {
  const Out out = stream().upload(counting(2));
  stream().launch(uncompilable, threads(2), out.slice(0, 2), out);
  fault_into(stream(), out);
  stream().launch(poke, threads(1), out, 0, 7);
  EXPECT_TRUE(is_marked(stream(), out.slice(1, 1), ErrorCode::compile_failed));
}

TEST_P(Failures, AScatterInAReplayDoesNotClearStateThatTheReplayUpdatesInPlace) {
  const auto step = record(device(), [](Stream& s, Out state, Scalar<u32> index) {
    s.launch(poke, threads(1), state, index, 7);
    s.launch(increment, threads(state.extent()), state);
  });
  const Out state = stream().upload(counting(2));
  for (const u32 index : {2U, 0U, 0U}) stream().replay(step, state, index);
  EXPECT_TRUE(is_marked(stream(), state, kFault));
}

TEST_P(Failures, ATemporaryThatOneReplayLeavesUnwrittenIsNoResult) {
  const auto step = record(device(), [](Stream& s, Out out, Scalar<u32> count, Scalar<u32> place) {
    const Out scratch = s.alloc<u32>(2);
    s.launch(poke, threads(count), scratch.slice(place, 1), 0, 7);
    s.copy(scratch.slice(0, 1), out);
  });
  const Out out = stream().alloc<u32>(1);
  for (const auto& [count, place] : {std::pair(0U, 0U), std::pair(1U, 1U)}) {
    stream().replay(step, out, 1, 0);
    EXPECT_EQ(stream().read_value(out), 7);
    stream().replay(step, out, count, place);
    EXPECT_TRUE(is_marked(stream(), out, ErrorCode::not_computed, {"temporary"}));
  }
}

TEST_P(Failures, OverwriteClearsThroughAReplayOnlyIfItWrites) {
  const auto step =
      record(device(), [](Stream& s, In in, Out out) { s.launch(reverse, threads(in.extent()), in, out); });
  const Out in = stream().upload(counting(2));
  const Out out = stream().alloc<u32>(2);
  fault_into(stream(), out);
  stream().replay(step, in.slice(0, 0), overwrite(out));
  EXPECT_TRUE(is_marked(stream(), out, kFault));
  stream().replay(step, in, overwrite(out));
  EXPECT_THAT(stream().read(out), ElementsAre(1, 0));
}

TEST_P(Failures, AReplayIsOneCommand) {
  const auto step = record(device(), [](Stream& s, In in, Out first, Out second, Scalar<u32> index) {
    const Out between = s.alloc<u32>(in.extent());
    s.launch(reverse, threads(in.extent()), in, first);
    s.launch(add, threads(in.extent()), first, between, 1);
    s.launch(poke, threads(1), between, index, 50);
    s.launch(reverse, threads(in.extent()), between, second);
  });
  const Out in = stream().upload(counting(2));
  const Out first = stream().alloc<u32>(2);
  const Out second = stream().alloc<u32>(2);
  stream().replay(step, in, first, second, 2);
  EXPECT_TRUE(is_marked(stream(), first, kFault, {"kernel \"poke\"", "element 2"}));
  EXPECT_TRUE(is_marked(stream(), second, kFault));
  stream().replay(step, in, first, second, 0);
  EXPECT_THAT(stream().read(second), ElementsAre(1, 50));

  fault_into(stream(), in);
  stream().replay(step, in, first, second, 0);
  EXPECT_TRUE(is_marked(stream(), second, kFault, {"then:  replay used its output"}));
}

TEST_P(Failures, WhatAReplayWritesBeforeReadingIsNoInput) {
  const auto step = record(device(), [](Stream& s, Out scratch, Out out, Scalar<u32> count) {
    s.fill(scratch.slice(0, count), 1);
    s.launch(add, threads(out.extent()), scratch, out, 1);
  });
  const Out scratch = stream().alloc<u32>(2);
  const Out out = stream().alloc<u32>(2);
  fault_into(stream(), scratch);
  stream().replay(step, scratch, out, 2);
  EXPECT_THAT(stream().read(out), Each(2));
  fault_into(stream(), scratch);
  stream().replay(step, scratch, out, 1);
  EXPECT_TRUE(is_marked(stream(), out, kFault));
}

TEST_P(Failures, NewMemoryIsUnwrittenEvenWhereItHeldAResultBefore) {
  (void)stream().upload(counting(4));
  const Out x = stream().alloc<u32>(4);
  const Out out = stream().alloc<u32>(4);
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::not_computed, {"nothing has written"}));
  stream().launch(add, threads(4), x, out, 1);
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::not_computed, {"kernel \"add\""}));

  stream().fill(x.slice(0, 2), 1);
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::not_computed, {"bytes 8 to 15"}));
  stream().launch(add, threads(2), x, out.slice(0, 2), 1);
  EXPECT_THAT(stream().read(out.slice(0, 2)), Each(2));
  stream().launch(poke, threads(1), x, 3, 9);
  EXPECT_EQ(stream().read_value(x, 3), 9);
}

TEST_P(Failures, SyncThrowsTheStreamsFirstFailureOnceUnlessACallHasThrownIt) {
  const Stream other = device().new_stream();
  const Out x = stream().upload({1U});
  const Out y = stream().upload({1U});
  keep_busy(stream());
  fault_into(stream(), x);
  stream().launch(uncompilable, threads(1), y, y);
  other.sync();
  EXPECT_TRUE(fails_with(kFault, {"sync", "kernel \"poke\""}, [&] { stream().sync(); }));
  stream().sync();

  stream().launch(increment, threads(1), x);
  EXPECT_TRUE(fails_with(kFault, {"increment"}, [&] { stream().sync(); }));
  stream().launch(increment, threads(1), x);
  EXPECT_TRUE(is_marked(other, x, kFault));
  stream().sync();
  EXPECT_THROW(stream().launch(increment, threads(-1), x), Error);
  stream().sync();
  stream().fill(x, 3);
  EXPECT_EQ(stream().read_value(x), 3);
}

TEST_P(Failures, ACommandThatTheDriverRefusesIsMarkedAndTheStreamGoesOn) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  const Out x = s.upload({1U});
  const Out out = s.upload({1U});
  for (std::atomic<bool>* fails : {&watched->fails_compiles, &watched->fails_commands}) {
    *fails = true;
    s.launch(add, threads(1), x, out, 1);
    *fails = false;
    EXPECT_THROW((void)s.read(out), Error);
    s.launch(add, threads(1), x, out, 1);
    EXPECT_EQ(s.read_value(out), 2);
  }
}

TEST_P(Failures, AfterADeviceIsLostEveryPendingAndLaterCallSaysSo) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  const Out x = s.upload({1U});
  const auto step = record(watched.device, [&](Stream& r) { r.fill(x, 2); });
  watched->is_stalled = true;
  const Future<u32> pending = s.read_async(x);
  std::atomic<bool> was_called{false};
  pending.on_complete([&](const Future<u32>&) { was_called = true; });
  const auto is_lost = [](detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::device_lost, {"unplugged by the test"}, call);
  };
  std::thread waiter([&] { EXPECT_TRUE(is_lost([&] { (void)pending.get(); })); });
  watched->is_lost = true;
  waiter.join();
  EXPECT_TRUE(is_lost([&] { s.sync(); }));
  EXPECT_TRUE(is_lost([&] { (void)s.read(x); }));
  EXPECT_TRUE(is_lost([&] { (void)s.alloc<u32>(1); }));
  EXPECT_TRUE(is_lost([&] { s.launch(increment, threads(1), x); }));
  EXPECT_TRUE(is_lost([&] { s.replay(step); }));
  EXPECT_TRUE(is_lost([&] { s.prepare_capture(); }));
  EXPECT_TRUE(pending.wait_for(std::chrono::seconds(0)));
  while (!was_called) std::this_thread::yield();
}

}  // namespace
}  // namespace reprise::test
