#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"
#include "runtime/plan.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Recordings);

using In = Buffer<const u32>;
using Out = Buffer<u32>;

// out = x + amount + 1, through a temporary.
Recording<In, Out, Scalar<u32>> record_two_adds(const Device& device) {
  return record(device, [](Stream& s, In x, Out out, Scalar<u32> amount) {
    const Out between = s.alloc<u32>(x.extent());
    s.launch(add, threads(x.extent()), x, between, amount);
    s.launch(add, threads(x.extent()), between, out, 1);
  });
}

Recording<In, Out> record_chain(const Device& device, int launches) {
  return record(device, [&](Stream& s, In x, Out out) {
    for (int launch = 1; launch < launches; ++launch) {
      const Out next = s.alloc<u32>(x.extent());
      s.launch(add, threads(x.extent()), x, next, launch);
      x = next;
    }
    s.copy(x, out);
  });
}

TEST_P(Recordings, BuffersScalarsAndSizesChangeAtEachReplay) {
  const auto step = record_two_adds(device());
  for (const u32 size : {3U, 70'000U, 0U, 257U, 1U}) {
    const Out out = stream().alloc<u32>(size);
    stream().replay(step, stream().upload(counting(size)), out, size);
    Values expected = counting(size);
    for (u32& value : expected) value += size + 1;
    EXPECT_EQ(stream().read(out), expected);
  }
}

TEST_P(Recordings, RecordingRunsNothingAndFixedBuffersAreReadAtReplay) {
  const Out out = stream().upload(Values(2, 0));
  const Out later = stream().alloc<u32>(2);
  const auto step = record(device(), [&](Stream& s) { s.launch(sum, threads(2), later, s.upload({10U, 20U}), out); });
  EXPECT_THAT(stream().read(out), Each(0));
  stream().write(later, {1, 2});
  stream().replay(step);
  EXPECT_THAT(stream().read(out), ElementsAre(11, 22));
}

TEST_P(Recordings, ScalarsComputeCountsSizesAndSliceBounds) {
  const auto step = record(device(), [](Stream& s, Out out, Scalar<i32> parts, Scalar<u32> which) {
    const Scalar<u64> length = ceil_div(out.extent(), parts);
    const Scalar<u64> first = min(length * which, out.extent());
    s.fill(out.slice(first, min(length, out.extent() - first)), max(which % 2, 0) * 10 + 1);
  });
  const Out out = stream().upload(Values(7, 0));
  stream().replay(step, out, 3, 1);
  stream().replay(step, out, 3, 2);
  stream().replay(step, out, 3, 5);
  EXPECT_THAT(stream().read(out), ElementsAre(0, 0, 0, 11, 11, 11, 1));
}

TEST_P(Recordings, FloatsAndStructsAreParametersToo) {
  struct Wide {
    f64 first;
    u32 second;
    f64 third;
    bool operator==(const Wide&) const = default;
  };
  const auto step =
      record(device(), [](Stream& s, Buffer<f32> mean, Buffer<Wide> out, Scalar<f32> total, Scalar<Wide> w) {
        s.fill(mean, total / Scalar<f32>(mean.extent()) - 1);
        s.fill(out, w);
      });
  const Buffer<f32> mean = stream().alloc<f32>(4);
  const Buffer<Wide> out = stream().alloc<Wide>(2);
  stream().replay(step, mean, out, 10.0F, Wide{1.5, 2, -3});
  EXPECT_THAT(stream().read(mean), Each(1.5F));
  EXPECT_THAT(stream().read(out), Each(Wide{1.5, 2, -3}));
}

TEST_P(Recordings, AnOverflowOrABadSliceFailsTheReplayBeforeAnythingRuns) {
  const auto step = record(device(), [](Stream& s, Out first, Out out, Scalar<u32> count) {
    s.fill(first, 5);
    s.fill(out.slice(0, count * 2), 6);
  });
  const Out first = stream().upload(Values(1, 0));
  const Out out = stream().upload(Values(4, 0));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"replay", "u32 overflow: 3000000000 * 2"},
                         [&] { stream().replay(step, first, out, 3'000'000'000U); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"slice", "at most 4", "6"},
                         [&] { stream().replay(step, first, out, 3); }));
  EXPECT_TRUE(is_marked(stream(), first, ErrorCode::invalid_argument));
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::invalid_argument));
  stream().replay(step, first, out, 1);
  EXPECT_THAT(stream().read(out), ElementsAre(6, 6, 0, 0));
}

TEST_P(Recordings, AParameterHasNoPlainSizeAndMeansNothingAfterwards) {
  Out escaped;
  Scalar<u64> escaped_size;
  std::optional<Stream> escaped_stream;
  const auto step = record(device(), [&](Stream& s, Out out) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"extent()"}, [&] { (void)out.size(); }));
    escaped = s.alloc<u32>(4);
    escaped_size = out.extent();
    escaped_stream = s;
  });
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"outside"}, [&] { stream().fill(escaped, 1); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"outside"}, [&] { (void)stream().alloc<u32>(escaped_size); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"outside"}, [&] { (void)stream().alloc<u32>(escaped_size + 1); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"ended"}, [&] { (void)escaped_stream->alloc<u32>(1); }));
  stream().replay(step, stream().alloc<u32>(1));
}

TEST_P(Recordings, ACommandOnAnotherStreamThrowsAndDoomsTheRecording) {
  const Out x = stream().upload(counting(2));
  EXPECT_TRUE(
      fails_with(ErrorCode::incomplete_recording, {"missing an operation", "only the stream that is recorded"}, [&] {
        record(device(), [&](Stream&) {
          EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {}, [&] { (void)stream().read(x); }));
        });
      }));
  EXPECT_THAT(stream().read(x), ElementsAre(0, 1));
}

TEST_P(Recordings, WhatCannotBeRecordedDoomsTheRecording) {
  const Out x = stream().upload(counting(2));
  const auto is_doomed = [&](std::string_view cause, detail::FunctionRef<void(Stream&)> body) {
    return fails_with(ErrorCode::incomplete_recording, {"missing an operation", cause},
                      [&] { record(device(), [&](Stream& s) { body(s); }); });
  };
  EXPECT_TRUE(is_doomed("declared by the test", [&](Stream& s) { s.launch(uncompilable, threads(2), x, x); }));
  EXPECT_TRUE(is_doomed("no command before it writes", [&](Stream& s) { s.copy(s.alloc<u32>(2), x); }));
  EXPECT_TRUE(is_doomed("host write", [&](Stream& s) { EXPECT_THROW(s.write(x, {1, 2}), Error); }));
  EXPECT_THAT(stream().read(x), ElementsAre(0, 1));

  keep_busy(stream());
  fault_into(stream(), x);
  EXPECT_TRUE(is_doomed("kernel \"poke\"", [&](Stream& s) { s.launch(increment, threads(2), x); }));
}

TEST_P(Recordings, AReplayInsideRecordIsInlined) {
  const auto inner = record_two_adds(device());
  const auto outer = record(device(), [&](Stream& s, In x, Out out, Scalar<u32> amount) {
    const Out between = s.alloc<u32>(x.extent() - 1);
    s.replay(inner, x.slice(1, x.extent() - 1), between, amount * 2);
    s.replay(inner, between, out.slice(1, between.extent()), 100);
  });
  const Out out = stream().upload(Values(4, 0));
  stream().replay(outer, stream().upload(counting(4)), out, 5);
  EXPECT_THAT(stream().read(out), ElementsAre(0, 113, 114, 115));
}

TEST_P(Recordings, OverlappingArgumentsGiveTheResultOfRunningOneByOne) {
  constexpr u32 kSize = 5000;
  const Out fixed = stream().upload(Values(kSize, 1));
  const auto step = record(device(), [&](Stream& s, Out a, In b, Out c) {
    s.launch(add, threads(kSize), fixed, a, 10);
    s.launch(add, threads(kSize), b, c, 100);
    s.launch(increment, threads(kSize), fixed);
  });
  const Out x = stream().upload(Values(kSize, 0));
  const Out out = stream().alloc<u32>(kSize);
  stream().replay(step, x, x, out);
  EXPECT_THAT(stream().read(out), Each(111));
  stream().replay(step, fixed, fixed, fixed);
  EXPECT_THAT(stream().read(fixed), Each(113));
}

TEST_P(Recordings, ACopyBetweenArgumentsThatOverlapIsRefusedAsItWouldBeAlone) {
  const auto step = record(device(), [](Stream& s, In from, Out to) { s.copy(from, to); });
  const Out x = stream().upload(counting(4));
  stream().replay(step, x, x);
  EXPECT_THAT(stream().read(x), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"overlaps"},
                         [&] { stream().replay(step, x.slice(0, 3), x.slice(1, 3)); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"size of `to`"}, [&] { stream().replay(step, x, x.slice(0, 1)); }));
}

TEST_P(Recordings, OneRecordingReplaysOnManyStreamsAtOnce) {
  const auto step = record_two_adds(device());
  std::vector<std::thread> workers;
  workers.reserve(6);
  for (u32 worker = 0; worker < 6; ++worker) {
    workers.emplace_back([&, worker] {
      const Stream own = device().stream();
      const Out x = own.upload(Values(300 + worker, 0));
      for (int turn = 0; turn < 20; ++turn) own.replay(step, x, x, worker);
      EXPECT_THAT(own.read(x), Each(20 * (worker + 1)));
    });
  }
  for (std::thread& worker : workers) worker.join();
}

TEST_P(Recordings, ACountOnTheDeviceIsReadAtReplayAndCapped) {
  const auto step = record(device(), [](Stream& s, Out out, Scalar<u32> wanted) {
    const Out count = s.alloc<u32>(1);
    s.fill(count, wanted);
    s.launch(increment, threads(count, out.extent()), out);
  });
  const Out out = stream().upload(Values(4, 0));
  for (const u32 wanted : {2U, 0U, 1000U, 1U}) stream().replay(step, out, wanted);
  EXPECT_THAT(stream().read(out), ElementsAre(3, 2, 1, 1));
}

TEST_P(Recordings, TheAnyFormsCheckAtRunTime) {
  const Parameter parameters[] = {{Parameter::Kind::buffer, element_type_of<u32>()},
                                  {Parameter::Kind::scalar, element_type_of<u32>()}};
  const AnyRecording step = record(device(), parameters, [](Stream& s, std::span<const Argument> given) {
    s.fill(given[0].buffer(), given[1].scalar());
  });
  const Out out = stream().alloc<u32>(2);
  const auto replay = [&](std::vector<Argument> arguments) { stream().replay(step, arguments); };
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"argument 1", "f64"}, [&] { replay({out, 1.0}); }));
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::invalid_argument));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"(Buffer<u32>, Scalar<u32>)"}, [&] { (void)Recording<Out>(step); }));
  stream().replay(Recording<Out, Scalar<u32>>(step), out, 4);
  EXPECT_THAT(stream().read(out), Each(4));
}

TEST_P(Recordings, TemporariesShareMemoryByLifetime) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  constexpr u64 kBytes = 4096 * sizeof(u32);
  const Out out = s.alloc<u32>(4096);
  s.replay(record_chain(watched.device, 40), s.upload(Values(4096, 0)), out);
  EXPECT_THAT(s.read(out), Each(39 * 40 / 2));
  EXPECT_EQ(watched.device.memory_stats().peak_bytes, 4 * kBytes);
  EXPECT_EQ(watched.device.memory_stats().live_bytes, kBytes);
}

TEST_P(Recordings, AReplayCostsTheSameWordsHoweverManyCommandsAndNeverWaitsOrCompiles) {
  const WatchedDevice watched(GetParam());
  const Stream s = watched.device.new_stream();
  const auto short_chain = record_chain(watched.device, 15);
  const u32 words = watched->plan->replay_words;
  const auto long_chain = record_chain(watched.device, 1500);
  EXPECT_EQ(watched->plan->replay_words, words);

  const Out x = s.upload(Values(8, 0));
  const Out out = s.alloc<u32>(8);
  const u64 compiles = watched->compiles;
  const u64 waits = watched->waits;
  for (int turn = 0; turn < 3; ++turn) s.replay(long_chain, x, out);
  EXPECT_EQ(watched->replays, 3);
  EXPECT_EQ(watched->launches, 0);
  EXPECT_EQ(watched->compiles, compiles);
  EXPECT_EQ(watched->waits, waits);
  EXPECT_THAT(s.read(out), Each(1499 * 1500 / 2));
}

TEST_P(Recordings, LargeTemporariesOfIndependentCommandsShareMemoryToo) {
  const WatchedDevice watched(GetParam());
  const auto step = record(watched.device, [](Stream& s, Out out, Scalar<u64> count) {
    for (u32 pass = 0; pass < 6; ++pass) {
      const Out scratch = s.alloc<u32>(count).slice(0, 1);
      s.fill(scratch, pass);
      s.copy(scratch, out.slice(pass, 1));
    }
  });
  const Stream s = watched.device.new_stream();
  const Out out = s.alloc<u32>(6);
  s.replay(step, out, 1U << 20U);
  EXPECT_EQ(s.read(out), counting(6));
  EXPECT_EQ(watched.device.memory_stats().peak_bytes, (sizeof(u32) << 20U) + 256);
}

TEST_P(Recordings, IndependentCommandsFollowOnlyWhatTheyNeed) {
  const WatchedDevice watched(GetParam());
  const auto step = record(watched.device, [](Stream& s, In x, Out out) {
    const auto branch = [&](u32 amount) {
      const Out first = s.alloc<u32>(x.extent());
      Out second = s.alloc<u32>(x.extent());
      s.launch(add, threads(x.extent()), x, first, amount);
      s.launch(add, threads(x.extent()), first, second, amount);
      return second;
    };
    const Out left = branch(1);
    s.launch(sum, threads(x.extent()), left, branch(10), out);
  });
  std::vector<Values> after;
  for (const detail::PlanStep& planned : watched->plan->steps) after.push_back(planned.after);
  EXPECT_THAT(after, ElementsAre(Values{}, Values{0}, Values{}, Values{2}, Values{1, 3}));
  const Stream s = watched.device.new_stream();
  const Out out = s.alloc<u32>(2);
  s.replay(step, s.upload(counting(2)), out);
  EXPECT_THAT(s.read(out), ElementsAre(22, 24));
}

}  // namespace
}  // namespace reprise::test
