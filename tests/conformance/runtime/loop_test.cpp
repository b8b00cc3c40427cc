#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Loops);

using Out = Buffer<u32>;

TEST_P(Loops, RepeatTakesItsCountAtReplay) {
  const auto step = record(device(), [](Stream& s, Out x, Scalar<u32> count) {
    s.repeat(count, [&] { s.launch(increment, threads(x.extent()), x); });
  });
  const Out x = stream().upload(Values(300, 0));
  for (const u32 count : {0U, 1U, 130U, 2U}) stream().replay(step, x, count);
  EXPECT_THAT(stream().read(x), Each(133));
}

TEST_P(Loops, AnEmptyFlagIsRefusedByName) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"repeat_while", "flag", "empty"},
                         [&] { (void)stream().repeat_while(stream().alloc<u32>(0), 3, [] {}); }));
}

TEST_P(Loops, SwappingLeavesTheLastResultInTheFirstBuffer) {
  const auto step = record(device(), [](Stream& s, Out a, Scalar<u32> count) {
    const Out b = s.alloc<u32>(a.extent());
    s.repeat(count, swapping(a, b), [&] {
      s.launch(add, threads(1), a.slice(0, 1), b.slice(1, 1), 1);
      s.launch(sum, threads(1), a.slice(0, 1), a.slice(1, 1), b.slice(0, 1));
    });
  });
  Values expected{1, 0};
  for (u32 count = 0; count < 6; ++count) {
    const Out a = stream().upload({1U, 0U});
    stream().replay(step, a, count);
    EXPECT_EQ(stream().read(a), expected) << count << " turns";
    expected = {expected[0] + expected[1], expected[0] + 1};
  }
}

TEST_P(Loops, ALoopRunsOnAStreamThatIsNotRecording) {
  const Out both = stream().upload(Values(8, 0));
  const Out a = both.slice(0, 4);
  const Out b = both.slice(4, 4);
  stream().repeat(5, swapping(a, b), [&](Stream& s) {
    const Out between = s.alloc<u32>(4);
    s.launch(add, threads(4), a, between, 1);
    s.launch(add, threads(4), between, b, 2);
  });
  EXPECT_THAT(stream().read(a), Each(15));
}

TEST_P(Loops, RepeatWhileTestsItsFlagBeforeEachTurnAndCountsThem) {
  const auto step = record(device(), [](Stream& s, Out flag, Out x, Out turns) {
    s.copy(s.repeat_while(flag, 1000,
                          [&] {
                            s.launch(increment, threads(1), x);
                            s.launch(decrement, threads(1), flag);
                          }),
           turns);
  });
  for (const u32 wanted : {0U, 1U, 7U, 200U}) {
    const Out x = stream().upload({0U});
    const Out turns = stream().alloc<u32>(1);
    stream().replay(step, stream().upload({wanted}), x, turns);
    EXPECT_EQ(stream().read_value(turns), wanted);
    EXPECT_EQ(stream().read_value(x), wanted);
  }
}

TEST_P(Loops, ReachingTheCapIsNotConvergedUnlessStoppingWasAskedFor) {
  const Out x = stream().alloc<u32>(1);
  const auto count_down = [&](u32 from, AtCap at_cap) {
    const Out flag = stream().upload({from});
    stream().fill(x, 0);
    const auto body = [&] {
      stream().launch(increment, threads(1), x);
      stream().launch(decrement, threads(1), flag);
    };
    return stream().repeat_while(flag, 3, body, at_cap);
  };
  EXPECT_EQ(stream().read_value(count_down(3, AtCap::fail)), 3);
  EXPECT_TRUE(is_marked(stream(), count_down(4, AtCap::fail), ErrorCode::not_converged, {"max_turns (3)"}));
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::not_converged));
  EXPECT_EQ(stream().read_value(count_down(4, AtCap::stop)), 3);
  EXPECT_EQ(stream().read_value(x), 3);
}

TEST_P(Loops, AFaultEndsALoopThatWouldRunForHours) {
  const Out x = stream().upload({1U});
  stream().repeat(4'000'000'000U, [&] { stream().repeat(4'000'000'000U, [&] { fault_into(stream(), x); }); });
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::kernel_fault, {"kernel \"poke\"", "sample_kernels.cpp"}));
}

TEST_P(Loops, NestedLoopsSwapTheSameBuffersAndSeveralPairs) {
  const auto step = record(device(), [](Stream& s, Out a, Out c, Scalar<u32> outer, Scalar<u32> inner) {
    const Out b = s.alloc<u32>(a.extent());
    const Out d = s.alloc<u32>(c.extent());
    s.repeat(outer, swapping(a, b, c, d), [&] {
      s.repeat(inner, swapping(a, b), [&] { s.launch(add, threads(a.extent()), a, b, 1); });
      s.launch(add, threads(a.extent()), a, b, 100);
      s.launch(add, threads(c.extent()), c, d, 7);
    });
  });
  for (const auto& [outer, inner] : {std::pair(3U, 3U), std::pair(2U, 5U), std::pair(3U, 0U), std::pair(4U, 2U)}) {
    const Out a = stream().upload(Values(5, 0));
    const Out c = stream().upload(Values(2, 0));
    stream().replay(step, a, c, outer, inner);
    EXPECT_THAT(stream().read(a), Each(outer * (100 + inner)));
    EXPECT_THAT(stream().read(c), Each(outer * 7));
  }
}

TEST_P(Loops, ATemporaryFromBeforeOrAfterALoopKeepsItsValuesThroughEveryTurn) {
  const auto step = record(device(), [](Stream& s, Out x, Out last) {
    const Out one = s.alloc<u32>(1);
    s.fill(one, 1);
    Out escaped;
    s.repeat(3, [&] {
      s.launch(sum, threads(1), x, one, x);
      escaped = s.alloc<u32>(1);
      s.copy(x, escaped);
      for (int scratch = 0; scratch < 12; ++scratch) {
        const Out other = s.alloc<u32>(1);
        s.launch(add, threads(1), x, other, 50);
        s.launch(add, threads(1), other, x, -50U);
      }
    });
    s.copy(escaped, last);
  });
  const Out x = stream().upload({0U});
  const Out last = stream().alloc<u32>(1);
  stream().replay(step, x, last);
  EXPECT_EQ(stream().read_value(x), 3);
  EXPECT_EQ(stream().read_value(last), 3);
}

TEST_P(Loops, LaterCommandsOfEveryStreamFollowALongLoop) {
  const Out flag = stream().upload({300U});
  const Out x = stream().upload({0U});
  stream().repeat_while(flag, 1000, [&] {
    stream().launch(decrement, threads(1), flag);
    stream().launch(increment, threads(1), x);
  });
  const Stream other = device().new_stream();
  other.launch(add, threads(1), x, x, 1000);
  stream().launch(increment, threads(1), x);
  EXPECT_EQ(other.read_value(x), 1301);
}

TEST_P(Loops, BuffersThatCannotBeSwappedAreRefused) {
  const Out x = stream().upload(counting(8));
  const auto refuses = [&](std::string_view words, const Out& a, const Out& b, const Out& used) {
    return fails_with(ErrorCode::invalid_argument, {words},
                      [&] { stream().repeat(2, swapping(a, b), [&] { stream().fill(used, 1); }); });
  };
  EXPECT_TRUE(refuses("size of `b`", x.slice(0, 2), x.slice(2, 3), x.slice(0, 2)));
  EXPECT_TRUE(refuses("overlap", x.slice(0, 4), x.slice(2, 4), x.slice(0, 4)));
  EXPECT_TRUE(refuses("across its edge", x.slice(0, 4), x.slice(4, 4), x.slice(3, 2)));
}

TEST_P(Loops, ABodyThatThrowsRunsNothingAndMarksWhatItWouldHaveWritten) {
  const Out x = stream().upload({0U});
  const auto body = [&] {
    stream().launch(increment, threads(1), x);
    throw std::runtime_error("from the body");
  };
  EXPECT_THROW(stream().repeat(2, body), std::runtime_error);
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::invalid_state, {"from the body"}));
  stream().fill(x, 0);
  EXPECT_THROW(stream().repeat(-1, [&] { stream().launch(increment, threads(1), x); }), Error);
  EXPECT_TRUE(is_marked(stream(), x, ErrorCode::invalid_argument, {"-1"}));
}

TEST_P(Loops, AnArgumentThatAliasesASwappedBufferIsSwappedWithIt) {
  const auto step = record(device(), [](Stream& s, Out a, Buffer<const u32> other) {
    const Out b = s.alloc<u32>(a.extent());
    s.repeat(3, swapping(a, b), [&] { s.launch(sum, threads(a.extent()), a, other, b); });
  });
  const Out x = stream().upload({1U});
  stream().replay(step, x, x);
  EXPECT_EQ(stream().read_value(x), 8);
}

TEST_P(Loops, AGoodReplayClearsTheScratchBufferThatAFailedOneMarked) {
  const auto step = record(device(), [](Stream& s, Out flag, Out a, Out b) {
    s.repeat_while(flag, 3, swapping(a, b), [&] {
      s.launch(add, threads(1), a, b, 1);
      s.launch(decrement, threads(1), flag);
    });
  });
  const Out a = stream().upload({0U});
  const Out b = stream().alloc<u32>(1);
  stream().replay(step, stream().upload({9U}), a, b);
  stream().replay(step, stream().upload({3U}), a, b);
  EXPECT_TRUE(is_marked(stream(), a, ErrorCode::not_converged));
  stream().fill(a, 0);
  stream().replay(step, stream().upload({3U}), a, b);
  EXPECT_EQ(stream().read_value(a), 3);
}

}  // namespace
}  // namespace reprise::test
