#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Capture);

using Out = Buffer<u32>;
using Pass = detail::FunctionRef<void()>;

void open_window(const Stream& stream) {
  stream.prepare_capture();
  stream.begin_capture();
}

Recording<> capture(const Stream& stream, Pass pass) {
  stream.prepare_capture();
  pass();
  stream.begin_capture();
  pass();
  return stream.end_capture();
}

testing::AssertionResult is_doomed(const Stream& stream, std::string_view cause) {
  return fails_with(ErrorCode::incomplete_recording, {"missing an operation", cause}, [&] { stream.end_capture(); });
}

void add_through_a_temporary(const Stream& stream, const Out& in, const Out& out) {
  const Out between = stream.alloc<u32>(in.size());
  stream.launch(add, threads(in.size()), in, between, 1);
  stream.launch(add, threads(in.size()), between, out, 1);
}

TEST_P(Capture, TheRecordedPassRunsNothingAndEachReplayReadsItsInputsAnew) {
  const Out in = stream().upload({1U, 2U});
  const Out out = stream().upload({0U, 0U});
  open_window(stream());
  stream().launch(add, threads(2), in, out, 1);
  const Recording<> step = stream().end_capture();
  EXPECT_THAT(stream().read(out), Each(0));
  for (int turn = 0; turn < 2; ++turn) {
    stream().replay(step);
    EXPECT_THAT(stream().read(out), ElementsAre(2, 3));
  }
  stream().write(in, {10, 20});
  stream().replay(step);
  EXPECT_THAT(stream().read(out), ElementsAre(11, 21));
}

TEST_P(Capture, AWarmUpAndTwoReplaysOfALongChainEqualThreePasses) {
  const Out a = stream().upload(Values(70, 0));
  const Out b = stream().alloc<u32>(70);
  const Recording<> step = capture(stream(), [&] {
    for (int launch = 0; launch < 150; ++launch) {
      stream().launch(guarded_increment, threads(128), launch % 2 == 0 ? a : b, launch % 2 == 0 ? b : a);
    }
  });
  stream().replay(step);
  stream().replay(step);
  EXPECT_THAT(stream().read(a), Each(450));
}

TEST_P(Capture, AWindowReusesWhatItsWarmUpAllocatedEvenWhenTheDeviceIsFull) {
  const WatchedDevice watched(GetParam(), {.memory_limit_bytes = u64{5} << 20U});
  const Stream s = watched.device.new_stream();
  constexpr u32 kSize = 1U << 19U;
  const Out x = s.upload({1U});
  Out kept;
  const auto pass = [&] {
    kept = s.alloc<u32>(kSize);
    s.launch(add, threads(1), x, kept, 1);
  };
  s.prepare_capture();
  pass();
  kept = {};
  s.begin_capture();
  const Stream other = watched.device.new_stream();
  const Out rest = other.alloc<u32>(kSize);
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {}, [&] { (void)other.alloc<u32>(kSize); }));
  pass();
  const Recording<> step = s.end_capture();
  EXPECT_TRUE(is_marked(s, kept.slice(0, 1), ErrorCode::not_computed));
  s.replay(step);
  EXPECT_EQ(s.read_value(kept), 2);
}

TEST_P(Capture, AWindowThatNeedsMoreThanItsWarmUpPointsToRecord) {
  stream().prepare_capture();
  (void)stream().alloc<u32>(100);
  stream().begin_capture();
  const Out first = stream().alloc<u32>(100);
  const Out second = stream().alloc<u32>(100);
  EXPECT_TRUE(is_doomed(stream(), "rp::record"));
}

TEST_P(Capture, BuffersAllocatedLaterAreNeverOverwrittenByADroppedTemporary) {
  const Out in = stream().upload(Values(64, 1));
  const Out out = stream().alloc<u32>(64);
  const Recording<> step = capture(stream(), [&] { add_through_a_temporary(stream(), in, out); });
  std::vector<Out> later;
  later.reserve(16);
  for (int count = 0; count < 16; ++count) later.push_back(stream().upload(Values(64, 77)));
  stream().replay(step);
  EXPECT_THAT(stream().read(out), Each(3));
  for (const Out& buffer : later) EXPECT_THAT(stream().read(buffer), Each(77));
}

TEST_P(Capture, DroppingARecordingLeavesItsQueuedReplayIntact) {
  const Out out = stream().alloc<u32>(64);
  const u64 live_bytes = device().memory_stats().live_bytes;
  {
    const Out in = stream().upload(Values(64, 1));
    const Recording<> step = capture(stream(), [&] { add_through_a_temporary(stream(), in, out); });
    stream().fill(out, 0);
    keep_busy(stream());
    stream().replay(step);
  }
  {
    const Stream other = device().new_stream();
    std::vector<Out> fresh;
    fresh.reserve(16);
    for (int count = 0; count < 16; ++count)
      fresh.push_back((count % 2 == 0 ? other : stream()).upload(Values(64, 77)));
    EXPECT_THAT(stream().read(out), Each(3));
    for (const Out& buffer : fresh) EXPECT_THAT(other.read(buffer), Each(77));
  }
  EXPECT_EQ(device().memory_stats().live_bytes, live_bytes);
}

TEST_P(Capture, CallsOutOfOrderAreRefusedAndTheStreamWorksAfterwards) {
  const Stream twin = stream();
  const auto is_refused = [](Pass call) { return fails_with(ErrorCode::invalid_state, {}, call); };
  EXPECT_TRUE(is_refused([&] { stream().begin_capture(); }));
  EXPECT_TRUE(is_refused([&] { stream().end_capture(); }));
  EXPECT_EQ(twin.capture_status(), CaptureStatus::idle);
  stream().prepare_capture();
  EXPECT_TRUE(is_refused([&] { twin.prepare_capture(); }));
  EXPECT_EQ(twin.capture_status(), CaptureStatus::prepared);
  EXPECT_TRUE(is_refused([&] { stream().end_capture(); }));
  EXPECT_EQ(twin.capture_status(), CaptureStatus::idle);

  const Out x = stream().upload({0U});
  open_window(stream());
  EXPECT_TRUE(is_refused([&] { stream().begin_capture(); }));
  EXPECT_TRUE(is_refused([&] { stream().prepare_capture(); }));
  EXPECT_EQ(twin.capture_status(), CaptureStatus::recording);
  stream().launch(increment, threads(1), x);
  stream().replay(twin.end_capture());
  EXPECT_EQ(stream().capture_status(), CaptureStatus::idle);
  EXPECT_EQ(stream().read_value(x), 1);
}

TEST_P(Capture, AReadOrSyncInsideIsRefusedAndTheCaptureCanStillBeCompleted) {
  const Out x = stream().upload({0U});
  open_window(stream());
  stream().launch(increment, threads(1), x);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"read"}, [&] { (void)stream().read(x); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"read_async"}, [&] { (void)stream().read_async(x); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"sync"}, [&] { stream().sync(); }));
  stream().replay(stream().end_capture());
  EXPECT_EQ(stream().read_value(x), 1);
}

TEST_P(Capture, AHostWriteInsideDoomsTheWindowAndMarksItsDestination) {
  const Stream other = device().new_stream();
  const Out x = stream().upload({1U, 2U});
  open_window(stream());
  stream().write(x.slice(0, 1), {5});
  EXPECT_TRUE(is_marked(other, x, ErrorCode::incomplete_recording, {"host write"}));
  EXPECT_EQ(other.read_value(x, 1), 2);
  EXPECT_TRUE(is_doomed(stream(), "host write"));
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::incomplete_recording));
  stream().sync();
  other.write(x.slice(0, 1), {6});
  EXPECT_THAT(stream().read(x), ElementsAre(6, 2));

  open_window(stream());
  WriteView<u32> view = stream().write_view(x);
  view.fill(3);
  view.commit();
  EXPECT_TRUE(is_doomed(stream(), "host write"));
  EXPECT_TRUE(is_marked(other, x, ErrorCode::incomplete_recording));
}

TEST_P(Capture, AMarkedInputDoomsTheWindow) {
  const Out in = stream().upload({1U});
  const Out out = stream().upload({1U});
  keep_busy(stream());
  fault_into(stream(), in);
  open_window(stream());
  stream().launch(add, threads(1), in, out, 1);
  EXPECT_TRUE(is_doomed(stream(), "kernel \"poke\""));
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::incomplete_recording, {"kernel \"poke\""}));
}

TEST_P(Capture, ALaunchThatFailsDoomsTheWindow) {
  const Out x = stream().upload({1U});
  open_window(stream());
  stream().launch(uncompilable, threads(1), x, x);
  EXPECT_TRUE(is_doomed(stream(), "declared by the test"));

  stream().fill(x, 1);
  open_window(stream());
  EXPECT_THROW(stream().launch(add, threads(1), x, x, -1), Error);
  EXPECT_TRUE(is_doomed(stream(), "received -1"));
  stream().sync();
}

TEST_P(Capture, AWindowThatFailsMarksItsOutputsForEveryStreamUntilTheyAreLaunchedAgain) {
  const Stream other = device().new_stream();
  const Out in = stream().upload({1U, 2U});
  const Out added = stream().upload({0U, 0U});
  const Out reversed = stream().upload({0U, 0U});
  open_window(stream());
  stream().launch(add, threads(2), in, added, 1);
  stream().launch(uncompilable, threads(1), in, stream().alloc<u32>(0));
  stream().launch(reverse, threads(2), in, reversed);
  EXPECT_TRUE(is_doomed(stream(), "uncompilable"));
  EXPECT_TRUE(is_marked(other, added, ErrorCode::incomplete_recording));
  EXPECT_TRUE(is_marked(other, reversed, ErrorCode::incomplete_recording));
  EXPECT_THAT(other.read(in), ElementsAre(1, 2));
  stream().launch(add, threads(2), in, added, 1);
  stream().launch(reverse, threads(2), in, reversed);
  EXPECT_THAT(other.read(added), ElementsAre(2, 3));
  EXPECT_THAT(other.read(reversed), ElementsAre(2, 1));
}

TEST_P(Capture, NeighboursCannotEndAWindowAndTheirWorkGoesOn) {
  const Out x = stream().upload({0U});
  open_window(stream());
  stream().launch(increment, threads(1), x);
  // More streams than there are queues, so that some share the window's.
  for (u32 count = 0; count < 9; ++count) {
    const Stream neighbour = device().new_stream();
    EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"only the stream"}, [&] { neighbour.end_capture(); }));
    EXPECT_EQ(neighbour.capture_status(), CaptureStatus::idle);
    EXPECT_EQ(neighbour.read_value(neighbour.upload({count})), count);
  }
  stream().replay(stream().end_capture());
  EXPECT_EQ(stream().read_value(x), 1);
}

TEST_P(Capture, AWindowWhoseStreamIsDroppedIsDiscarded) {
  const Out x = stream().upload({0U, 0U});
  const auto abandon = [&](const Stream& doomed, u32 index) {
    open_window(doomed);
    doomed.fill(x.slice(index, 1), 1);
  };
  abandon(device().new_stream(), 0);
  std::thread([&] { abandon(device().stream(), 1); }).join();
  EXPECT_TRUE(is_marked(stream(), x.slice(0, 1), ErrorCode::incomplete_recording, {"dropped"}));
  EXPECT_TRUE(is_marked(stream(), x.slice(1, 1), ErrorCode::incomplete_recording, {"dropped"}));
  stream().replay(capture(stream(), [&] { stream().fill(x, 2); }));
  EXPECT_THAT(stream().read(x), Each(2));
}

TEST_P(Capture, AnotherThreadsWorkRunsAtOnceAndStaysOutOfTheRecording) {
  const Out mine = stream().upload({0U});
  const Out theirs = stream().upload({10U});
  open_window(stream());
  stream().launch(increment, threads(1), mine);
  std::thread([&] {
    device().stream().launch(increment, threads(1), theirs);
    EXPECT_EQ(device().stream().read_value(theirs), 11);
  }).join();
  stream().replay(stream().end_capture());
  EXPECT_EQ(stream().read_value(mine), 1);
  EXPECT_EQ(stream().read_value(theirs), 11);
}

TEST_P(Capture, AReplayIntoAWindowIsRefusedAndTheNextGoodOneClearsItsMarks) {
  const Out in = stream().upload({1U, 2U});
  const Out out = stream().alloc<u32>(2);
  const Recording<> step = capture(stream(), [&] {
    const Out between = stream().alloc<u32>(2);
    stream().launch(add, threads(2), in, between, 1);
    stream().launch(reverse, threads(2), between, out);
  });
  open_window(stream());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"replay"}, [&] { stream().replay(step); }));
  EXPECT_TRUE(is_doomed(stream(), "replay"));
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::invalid_state));
  stream().replay(step);
  EXPECT_THAT(stream().read(out), ElementsAre(3, 2));
}

TEST_P(Capture, ALoopIsCapturedWithItsTemporaries) {
  const Out x = stream().upload(Values(3, 0));
  const Recording<> step =
      capture(stream(), [&] { stream().repeat(5, [&] { add_through_a_temporary(stream(), x, x); }); });
  stream().replay(step);
  EXPECT_THAT(stream().read(x), Each(20));
}

}  // namespace
}  // namespace reprise::test
