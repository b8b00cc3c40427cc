#include <chrono>
#include <cstdlib>
#include <thread>

#include "conformance/debugging/collected_messages.hpp"
#include "conformance/runtime/sample_kernels.hpp"
#include "runtime/recording/optimising.hpp"
#include "support/scoped_variable.hpp"

namespace reprise::test {
namespace {

using detail::Optimising;
using detail::ScopedOptimising;
using Words = Buffer<u32>;

/// These tests look at what the passes did, which a server keeps to itself.
class Passes : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && GetParam().find("://") != std::string::npos) GTEST_SKIP() << "a server optimises for itself";
  }

  template <class Body>
  auto optimised(const Body& body) const {
    const ScopedOptimising scope(Optimising::everywhere);
    return record(device(), body);
  }
};
INSTANTIATE_TEST_SUITE_P(, Passes, testing::ValuesIn(device_names()), name_of_instance);

void add_up_to(Stream& stream, const Words& a, const Words& b, u32 launches) {
  for (u32 done = 0; done < launches; done += 2) {
    stream.launch(add, threads(a.extent()), a, b, done + 1);
    stream.launch(add, threads(a.extent()), b, a, done + 2);
  }
}

TEST_P(Passes, ALongChainIsOneLoopAtAnySize) {
  const auto chain = optimised([](Stream& s, Words a, Words b) { add_up_to(s, a, b, 1500); });
  for (const u32 size : {3U, 1100U}) {
    const Words a = stream().upload(Values(size));
    const Words b = stream().alloc<u32>(size);
    stream().replay(chain, a, b);
    EXPECT_THAT(stream().read(a), Each(1500U * 1501 / 2));
    EXPECT_THAT(stream().read(b), Each(1499U * 1500 / 2));
  }
  EXPECT_EQ(chain.explain(), "recorded:\n  1500 x \"add\"\noptimised:\n  fused [750 x (\"add\", \"add\")]\n");
}

TEST_P(Passes, LaunchesThatReadOtherElementsAreMergedOnlyWhenSmall) {
  const auto chain = optimised([](Stream& s, Words a, Words b) {
    for (int turn = 0; turn < 7; ++turn) {
      s.launch(reverse, threads(a.extent()), turn % 2 == 0 ? a : b, turn % 2 == 0 ? b : a);
    }
  });
  for (const u32 size : {50U, 2000U, 60U}) {
    Values expected = counting(size);
    const Words b = stream().upload(expected);
    stream().replay(chain, stream().upload(expected), b);
    std::ranges::reverse(expected);
    EXPECT_EQ(stream().read(b), expected);
  }
  EXPECT_THAT(chain.explain(), testing::EndsWith("optimised:\n  merged [3 x (\"reverse\", \"reverse\"), \"reverse\"]\n"
                                                 "optimised for other sizes:\n  as recorded\n"));
}

TEST_P(Passes, ASmallLoopIsOneLaunchThatStillSwapsAndStopsAtItsCap) {
  const auto loop = optimised([](Stream& s, Words a, Words b, Words flag) {
    s.repeat_while(flag, 10, swapping(a, b), [&] {
      s.launch(add, threads(a.extent()), a, b, 5U);
      s.launch(decrement, threads(1), flag);
    });
  });
  const Words a = stream().upload(Values(9));
  const Words b = stream().alloc<u32>(9);
  stream().replay(loop, a, b, stream().upload(Values{7}));
  EXPECT_THAT(stream().read(a), Each(35U));
  EXPECT_THAT(loop.explain(), HasSubstr("merged repeat_while [\"add\", \"decrement\"]"));
  stream().replay(loop, a, b, stream().upload(Values{11}));
  EXPECT_TRUE(is_marked(stream(), a, ErrorCode::not_converged, {"max_turns (10)"}));
}

TEST_P(Passes, NestedSmallLoopsAreOneLaunch) {
  const auto loops = optimised([](Stream& s, Words x) {
    s.repeat(3, [&] {
      s.launch(add, threads(x.extent()), x, x, 100U);
      s.repeat(4, [&] { s.launch(increment, threads(x.extent()), x); });
    });
  });
  const Words x = stream().upload(Values(9));
  stream().replay(loops, x);
  EXPECT_THAT(stream().read(x), Each(312U));
  EXPECT_THAT(loops.explain(), HasSubstr("merged repeat [\"add\", merged repeat [\"increment\"]]"));
}

TEST_P(Passes, ADeadLaunchIsDroppedUnlessItWouldFaultOrPrint) {
  const Kernel say{"say", [](Span<u32> out) {
                     out[0] = 1;
                     print("still here");
                   }};
  const auto step = optimised([&](Stream& s, Words in, Words out) {
    s.launch(add, threads(out.extent()), in, s.alloc<u32>(out.extent()), 1U);
    s.launch(say, threads(1), s.alloc<u32>(1));
    s.fill(out, 4U);
  });
  const CollectedMessages messages(stream());
  const Words out = stream().alloc<u32>(8);
  stream().replay(step, stream().upload(Values(8)), out);
  EXPECT_THAT(stream().read(out), Each(4U));
  EXPECT_THAT(messages.take(), ElementsAre("still here"));
  EXPECT_THAT(step.explain(), HasSubstr("dropped \"add\""));
  stream().replay(step, stream().upload(Values(7)), out);
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::kernel_fault, {"\"add\" read element 7", "sample_kernels.cpp:"}));
}

TEST_P(Passes, TheEarlierOfTwoFaultsIsReportedThoughALowerInvocationMeetsTheLater) {
  const Kernel first{"first", [](Span<u32> x) { assert_(atomic_add(x[global_id()], 1U) != 1999U); }};
  const Kernel second{"second", [](Span<u32> x) { assert_(atomic_add(x[global_id()], 1U) != 1U); }};
  const auto step = optimised([&](Stream& s, Words x) {
    s.launch(first, threads(x.extent()), x);
    s.launch(second, threads(x.extent()), x);
  });
  const Words x = stream().upload(counting(2000));
  stream().replay(step, x);
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::kernel_fault, {"\"first\""}));
}

TEST_P(Passes, RoundEachProductAsItsOwnKernelDoes) {
  using Floats = Buffer<f32>;
  const Kernel scale{"scale", [](Span<f32> x, Val<f32> k) { x[global_id()] *= k; }};
  const Kernel shift{"shift", [](Span<f32> x, Val<f32> k) { x[global_id()] -= k; }};
  const Kernel ramp{"ramp", [](Span<f32> x, Val<f32> k) { x[global_id()] += k * cast<f32>(global_id()); }};
  const auto commands = [&](const Stream& s, Floats x, Scalar<f32> k) {
    for (int turn = 0; turn < 5; ++turn) {
      for (const auto* kernel : {&scale, &shift, &ramp}) s.launch(*kernel, threads(x.extent()), x, k);
    }
  };
  const auto fused = optimised([&](Stream& s, Floats x, Scalar<f32> k) { commands(s, x, k); });
  const std::vector<f32> start(2000, 1.2345678F);
  const Floats replayed = stream().upload(start);
  const Floats launched = stream().upload(start);
  stream().replay(fused, replayed, 0.987654F);
  commands(stream(), launched, 0.987654F);
  EXPECT_EQ(stream().read(replayed), stream().read(launched));
  EXPECT_THAT(fused.explain(), HasSubstr("fused [5 x (\"scale\", \"shift\", \"ramp\")]"));
}

Recording<Words, Words> record_chain(const Device& device) {
  return record(device, [](Stream& s, Words a, Words b) { add_up_to(s, a, b, 200); });
}

TEST_P(Passes, ByDefaultARecordingIsOptimisedOnceItIsHotAndReplaysGoOnMeanwhile) {
  const ScopedVariable unset("REPRISE_OPTIMIZE", "");
  const auto chain = record_chain(device());
  if (GetParam() == "reference") {
    EXPECT_THAT(chain.explain(), HasSubstr("replayed as recorded"));
    return;
  }
  const Words a = stream().upload(Values(4));
  const Words b = stream().alloc<u32>(4);
  u32 replays = 0;
  const auto replay = [&] {
    stream().replay(chain, a, b);
    EXPECT_THAT(stream().read(a), Each(++replays * 20100));
  };
  replay();
  replay();
  EXPECT_THAT(chain.explain(),
              HasSubstr("not yet optimised; at the sizes of its last replay it will become:\n  fused"));
  replay();
  while (chain.explain().find("not yet") != std::string::npos)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  replay();
  EXPECT_THAT(chain.explain(), HasSubstr("optimised:\n  fused"));
}

TEST_P(Passes, TheEnvironmentTurnsThemOff) {
  {
    const ScopedVariable off("REPRISE_OPTIMIZE", "0");
    EXPECT_THAT(record_chain(device()).explain(), testing::EndsWith("it is replayed as recorded\n"));
  }
  const ScopedVariable wrong("REPRISE_OPTIMIZE", "yes");
  EXPECT_TRUE(fails_with(ErrorCode::incomplete_recording, {"REPRISE_OPTIMIZE", "0, 1 or now"},
                         [&] { record_chain(device()); }));
}

TEST_P(Passes, ExitWhileOneIsCompilingIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto replay_and_exit = [&] {
    const ScopedOptimising scope(Optimising::when_hot);
    // A length that no other test has, so that its kernel is not in the cache.
    const auto chain = record(device(), [](Stream& s, Words a, Words b) { add_up_to(s, a, b, 222); });
    const Words a = stream().upload(Values(4));
    for (int count = 0; count < 3; ++count) stream().replay(chain, a, stream().alloc<u32>(4));
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    std::exit(0);
  };
  EXPECT_EXIT(replay_and_exit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace reprise::test
