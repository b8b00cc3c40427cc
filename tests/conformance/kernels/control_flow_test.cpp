#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(ControlFlow);

TEST_P(ControlFlow, EachInvocationTakesItsOwnBranch) {
  const Kernel kernel{"branches", [](Span<u32> out) {
                        const Val<u32> i = global_id();
                        if_(
                            i % 2 == 0, [&] { if_(i % 4 == 0, [&] { out[i] = 4; }, [&] { out[i] = 2; }); },
                            [&] { if_(i == 3, [&] { out[i] = 3; }); });
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(6), 6), ElementsAre(4, 0, 2, 3, 4, 0));
}

template <class T>
std::vector<i64> turns_and_last(const Stream& stream, T begin, T end, T step) {
  static const Kernel kernel{"count", [](Span<i64> out, Val<T> from, Val<T> to, Val<T> by) {
                               for_(from, to, by, [&](Val<T> counter) {
                                 ++out[0];
                                 out[1] = cast<i64>(counter);
                               });
                             }};
  return output_of(stream, kernel, threads(1), 2, begin, end, step);
}

TEST_P(ControlFlow, ForCountsUpOrDownAndNotAtAllForAStepOfZero) {
  EXPECT_THAT(turns_and_last<i32>(stream(), -3, 7, 3), ElementsAre(4, 6));
  EXPECT_THAT(turns_and_last<i32>(stream(), 5, -1, -2), ElementsAre(3, 1));
  EXPECT_THAT(turns_and_last<i32>(stream(), 5, 5, 1), ElementsAre(0, 0));
  EXPECT_THAT(turns_and_last<i32>(stream(), 9, 5, 1), ElementsAre(0, 0));
  EXPECT_THAT(turns_and_last<i32>(stream(), 1, 5, -1), ElementsAre(0, 0));
  EXPECT_THAT(turns_and_last<i32>(stream(), 1, 5, 0), ElementsAre(0, 0));
}

TEST_P(ControlFlow, ACounterNeverWraps) {
  EXPECT_THAT(turns_and_last<u8>(stream(), 0, 255, 100), ElementsAre(3, 200));
  EXPECT_THAT(turns_and_last<i8>(stream(), 127, -128, -128), ElementsAre(2, -1));
  EXPECT_THAT(turns_and_last<u32>(stream(), 0xfffffff0, 0xffffffff, 10), ElementsAre(2, 0xfffffffa));
  EXPECT_THAT(turns_and_last<i32>(stream(), -0x7fffffff, 0x7fffffff, 0x7ffffff0), ElementsAre(3, 0x7fffffe1));
  EXPECT_THAT(turns_and_last<u64>(stream(), 1, ~u64{0}, ~u64{0}), ElementsAre(1, 1));
}

TEST_P(ControlFlow, ACounterWithNoDeclaredTypeTakesThatOfTheEnd) {
  const auto body = [](Span<i64> out, Val<i8> end) {
    for_(-3, end, [&](auto i) { out[0] += cast<i64>(i); });
    for_(9, end, -4, [&] { ++out[1]; });
    out[2] = cast<i64>(+end);
  };
  EXPECT_THAT(output_of(stream(), Kernel("typed_by_end", body), threads(1), 3, 2), ElementsAre(-5, 2, 2));
}

TEST_P(ControlFlow, ALoopsBoundsAreReadOnce) {
  const Kernel kernel{"bounds_once", [](Span<u32> out) {
                        Var<u32> end(3);
                        for_(0, end, [&] { ++end; });
                        out[0] = end;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 1), ElementsAre(6));
}

TEST_P(ControlFlow, WhileTestsBeforeEachTurn) {
  const Kernel collatz{"collatz", [](Span<u32> out) {
                         Var<u32> n = global_id() + 1;
                         while_([&] { return n != 1; },
                                [&] {
                                  ++out[global_id()];
                                  if_(n % 2 == 0, [&] {
                                    n /= 2;
                                    continue_();
                                  });
                                  n = 3 * n + 1;
                                });
                       }};
  EXPECT_THAT(output_of(stream(), collatz, threads(9), 9), ElementsAre(0, 1, 7, 2, 5, 8, 16, 3, 19));
}

TEST_P(ControlFlow, JumpsActOnTheInnermostLoopOrTheInvocation) {
  const Kernel kernel{"jumps", [](Span<u32> out) {
                        const Val<u32> id = global_id();
                        for_(0, 6, [&](auto i) {
                          if_(i == id % 7, [] { continue_(); });
                          for_(0, 6, [&](auto j) {
                            if_(j > i, [] { break_(); });
                            if_(i * j == id, [] { return_(); });
                            out[id] += 1;
                          });
                          if_(i + id == 35, [] { break_(); });
                        });
                        out[id] += 100;
                      }};
  const auto on_host = [](u32 id) {
    u32 count = 0;
    for (u32 i = 0; i < 6; ++i) {
      if (i == id % 7) continue;
      for (u32 j = 0; j <= i; ++j, ++count) {
        if (i * j == id) return count;
      }
      if (i + id == 35) break;
    }
    return count + 100;
  };
  EXPECT_EQ(output_of(stream(), kernel, threads(40), 40), tabulate<u32>(40, on_host));
}

TEST_P(ControlFlow, WhatFollowsAJumpNeverRuns) {
  const Kernel kernel{"after_jumps", [](Span<u32> out) {
                        for_(0, 5, [&] {
                          out[0] += 1;
                          if_(out[0] < 3, [] { continue_(); }, [] { break_(); });
                          out[1] = 1;
                        });
                        while_([&] { return out[2] < 9; },
                               [&] {
                                 out[2] += 1;
                                 break_();
                                 out[2] = 7;
                               });
                        return_();
                        out[3] = 1;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 4), ElementsAre(3, 0, 1, 0));
}

TEST_P(ControlFlow, AVariableInALoopStartsAfreshEachTurn) {
  const Kernel kernel{"afresh", [](Span<u32> out) {
                        for_(0, 3, [&](Val<u32> i) {
                          Var<u32> count;
                          count += i + 1;
                          out[i] = count;
                        });
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 3), ElementsAre(1, 2, 3));
}

TEST_P(ControlFlow, UnrollGivesAHostNumberOrAConstant) {
  const Kernel kernel{"unrolled", [](Span<u32> out) {
                        std::vector<Var<u32>> sums(3);
                        unroll(3, [&](u32 k) { sums[k] += constant(k * 10); });
                        unroll(2, [&] { ++sums[0]; });
                        unroll(3, [&](Val<u32> k) { out[k] = k; });
                        unroll(3, [&](auto k) { out[constant(k)] += sums[k]; });
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 3), ElementsAre(2, 11, 22));
}

TEST_P(ControlFlow, ALambdaIsEvaluatedOnlyWhereItIsNeeded) {
  // Each `x[i]` here would fault if it ran for an `i` past the end.
  const Kernel kernel{"lazy", [](Span<Vec<i32, 5>> out, Span<const i32> x) {
                        const Val<u32> i = global_id();
                        const Val<bool> inside = i < x.size();
                        out[i][0] = cast<i32>(inside && [&] { return x[i] > 0; });
                        out[i][1] = cast<i32>(!inside || [&] { return x[i] > 0; });
                        out[i][2] = select(inside, [&] { return x[i]; }, 7);
                        out[i][3] = select(!inside, 8, [&] { return x[i]; });
                        out[i][4] = select(inside, [&] { return -x[i]; }, [&] { return x[i - 2]; });
                      }};
  using Row = Vec<i32, 5>;
  EXPECT_THAT(output_of(stream(), kernel, threads(3), 3, stream().upload<i32>({5, -6})),
              ElementsAre(Row{1, 1, 5, 5, -5}, Row{0, 0, -6, -6, 6}, Row{0, 1, 7, 8, 5}));
}

TEST_P(ControlFlow, SelectTakesLiteralsOnEitherSideOrBoth) {
  const Kernel kernel{"selects", [](Span<f32> out, Val<bool> yes, Val<f32> x) {
                        store_each(out, select(yes, x, 1), select(yes, 1, x), select(!yes, 2.0F, 3.5F),
                                   select(yes, -4, 5), select<u8>(yes, 200, 0));
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 5, true, 9), ElementsAre(9, 1, 3.5, -4, 200));
}

}  // namespace
}  // namespace reprise::test
