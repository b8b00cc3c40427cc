#include <gmock/gmock.h>

#include <numeric>

#include "support/device_test.hpp"

namespace reprise::test {
namespace {

using testing::Each;
using testing::ElementsAre;

// No test could wait for a loop of this many turns.
constexpr u64 kForever = u64{1} << 62U;

class BoundsChecks : public DeviceTest {
 protected:
  [[nodiscard]] Buffer<u32> counting(u32 count) const {
    std::vector<u32> values(count);
    std::iota(values.begin(), values.end(), 0U);
    return stream().upload(values);
  }
  [[nodiscard]] testing::AssertionResult faults(std::initializer_list<std::string_view> fragments) const {
    return fails_with(ErrorCode::kernel_fault, fragments, [&] { stream().sync(); });
  }
};
INSTANTIATE_TEST_SUITE_P(, BoundsChecks, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(BoundsChecks, AFaultNamesTheKernelTheIndexTheSizeAndTheLine) {
  const std::string line = "bounds_test.cpp:" + std::to_string(__LINE__ + 1);
  const Kernel shift{"shift", [](Span<const u32> x, Span<u32> out) { out[global_id()] = x[global_id() + 1]; }};
  stream().launch(shift, threads(300), counting(300), stream().alloc<u32>(300));
  EXPECT_TRUE(faults({"kernel \"shift\" read element 300 of argument 0 (size 300) at " + line}));
}

TEST_P(BoundsChecks, AStoreOrAnAtomicOutOfRangeTouchesNothing) {
  const Kernel store{"store", [](Span<u32> out) { out[global_id()] = 7; }};
  const Kernel add{"add", [](Span<u32> out) { atomic_add(out[global_id()], 7); }};
  const Buffer<u32> all = counting(8);
  stream().launch(store, threads(4), all.slice(0, 2));
  EXPECT_TRUE(faults({"wrote element", "(size 2)"}));
  stream().launch(add, threads(4), all.slice(4, 2));
  EXPECT_TRUE(faults({"atomic access to element", "(size 2)"}));
  EXPECT_THAT(stream().read(all.slice(2, 2)), ElementsAre(2, 3));
  EXPECT_THAT(stream().read(all.slice(6, 2)), ElementsAre(6, 7));
}

TEST_P(BoundsChecks, AnEmptyBufferHasNoElementZero) {
  const Kernel first{"first", [](Span<const u32> x, Span<u32> out) { out[0] = x[0]; }};
  stream().launch(first, threads(1), stream().alloc<u32>(0), counting(1));
  EXPECT_TRUE(faults({"read element 0 of argument 0 (size 0)"}));
}

TEST_P(BoundsChecks, NegativeAndHugeIndicesDoNotWrapIntoRange) {
  const Kernel narrow{"narrow", [](Span<u32> out, Val<i8> index) { out[index] = 1; }};
  const Kernel wide{"wide", [](Span<u32> out, Val<u64> index) { out[index] = 1; }};
  stream().launch(narrow, threads(1), counting(256), -1);
  EXPECT_TRUE(faults({"wrote element -1 "}));
  stream().launch(wide, threads(1), counting(4), u64{1} << 32U);
  EXPECT_TRUE(faults({"wrote element 4294967296 "}));
  stream().launch(wide, threads(1), counting(4), u64{1} << 62U);
  EXPECT_TRUE(faults({"wrote element 4611686018427387904 "}));
}

TEST_P(BoundsChecks, TheFirstFaultOfAnInvocationIsTheOneReported) {
  const Kernel walk{"walk", [](Span<const u32> x, Span<u32> out, Val<u32> end) {
                      Var<u32> sum(0);
                      for_(0, end, [&](Val<u32> i) { sum += x[3 * i + 1]; });
                      out[5] = sum;
                    }};
  stream().launch(walk, threads(1), counting(9000), counting(1), 5000);
  EXPECT_TRUE(faults({"read element 9001 of argument 0"}));
}

TEST_P(BoundsChecks, ALoopIsCheckedOnEveryTurnEvenIfItsLastIndexIsInRange) {
  const Kernel wraps{"wraps", [](Span<u32> x, Val<u32> offset, Val<u32> stride) {
                       for_(0, 3, [&](Val<u32> i) { x[i * stride + offset] = 0; });
                     }};
  const Kernel rises{"rises", [](Span<u32> x, Val<i32> begin) { for_(begin, 3, [&](Val<i32> i) { x[i] = 0; }); }};
  stream().launch(wraps, threads(1), counting(4), 0xffff'ffffU, 1);
  EXPECT_TRUE(faults({"wrote element 4294967295 "}));
  stream().launch(wraps, threads(1), counting(4), 0, 0x8000'0000U);
  EXPECT_TRUE(faults({"wrote element 2147483648 "}));
  stream().launch(rises, threads(1), counting(4), -1);
  EXPECT_TRUE(faults({"wrote element -1 "}));
}

TEST_P(BoundsChecks, AFaultBeforeAnEarlyReturnIsReported) {
  const Kernel early{"early", [](Span<u32> x) {
                       if_(x[9] == 0, [] { return_(); });
                       x[0] = 1;
                     }};
  stream().launch(early, threads(1), counting(4));
  EXPECT_TRUE(faults({"read element 9"}));
}

TEST_P(BoundsChecks, ALoadWhoseValueIsNotUsedStillFaults) {
  const Kernel idle{"idle", [](Span<u32> x) { static_cast<void>(x[4].load()); }};
  stream().launch(idle, threads(1), counting(4));
  EXPECT_TRUE(faults({"read element 4"}));
}

TEST_P(BoundsChecks, AccessesThatAreGuardedDoNotFault) {
  const Kernel guarded{"guarded", [](Span<const u32> x, Span<u32> out) {
                         const Val<u32> i = global_id();
                         if_(i < out.size(), [&] { out[i] = x.load_or(i, 9); });
                       }};
  const Buffer<u32> out = stream().alloc<u32>(4);
  stream().launch(guarded, threads(1000), counting(2), out);
  EXPECT_THAT(stream().read(out), ElementsAre(0, 1, 9, 9));
}

TEST_P(BoundsChecks, SharedAndLocalArraysAreCheckedToo) {
  const Kernel arrays{"arrays", [](Val<u32> in_shared, Val<u32> in_local) {
                        const Shared<f32> tile(8);
                        const Local<u32> stack(3);
                        tile[in_shared] = 1;
                        stack[in_local] = 1;
                      }};
  stream().launch(arrays, threads(1), 8, 0);
  EXPECT_TRUE(faults({"wrote element 8 of a shared array of f32 (size 8)"}));
  stream().launch(arrays, threads(1), 7, 3);
  EXPECT_TRUE(faults({"wrote element 3 of a local array of u32 (size 3)"}));
}

TEST_P(BoundsChecks, AViewChecksEachAxisAndItsArray) {
  const Kernel cell{"cell", [](Span<u32> x, Val<u32> row, Val<u32> column) { x.view(4, 5)(row, column) = 1; }};
  stream().launch(cell, threads(1), counting(20), 0, 5);
  EXPECT_TRUE(faults({"index 5 on axis 1 (size 5)", "argument 0"}));
  stream().launch(cell, threads(1), counting(40), 4, 0);
  EXPECT_TRUE(faults({"index 4 on axis 0 (size 4)"}));
  stream().launch(cell, threads(1), counting(19), 3, 4);
  EXPECT_TRUE(faults({"wrote element 19 of argument 0 (size 19)"}));
}

TEST_P(BoundsChecks, ALaneThatOnlyTheDeviceKnowsIsChecked) {
  const Kernel lane{"lane", [](Span<u32> out, Val<u32> k) { out[0] = vec(k, k, k)[k]; }};
  stream().launch(lane, threads(1), counting(1), 3);
  EXPECT_TRUE(faults({"used position 3 of a Vec or an array member (size 3)"}));
}

TEST_P(BoundsChecks, AWideAccessMustBeWhollyInRangeAndAligned) {
  const Kernel wide{"wide", [](Span<const u32> x, Span<u32> out, Val<u32> i) { out.store_wide(i, x.load_wide<4>(0)); }};
  const Buffer<u32> all = counting(8);
  stream().launch(wide, threads(1), counting(4), all.slice(0, 7), 4);
  EXPECT_TRUE(faults({"wrote 4 elements from element 4 of argument 1 (size 7)"}));
  EXPECT_EQ(stream().read_value(all, 7), 7U);
  stream().launch(wide, threads(1), counting(4), counting(8), 0xffff'fffcU);
  EXPECT_TRUE(faults({"from element 4294967292"}));
  stream().launch(wide, threads(1), counting(4), counting(8), 2);
  EXPECT_TRUE(faults({"not aligned to 16 bytes", "element 2 of argument 1"}));
  stream().launch(wide, threads(1), counting(8).slice(1, 4), counting(8), 0);
  EXPECT_TRUE(faults({"not aligned to 16 bytes", "element 0 of argument 0"}));
}

TEST_P(BoundsChecks, AFaultEndsASearchThatWouldNeverEnd) {
  const Kernel search{"search", [](Span<const u32> x, Span<u32> out) {
                        Var<u64> i(1);
                        while_([&] { return x[i] != 999; }, [&] { ++i; });
                        out[0] = cast<u32>(i);
                      }};
  stream().launch(search, threads(1), counting(10), counting(1));
  EXPECT_TRUE(faults({"read element 10"}));
}

TEST_P(BoundsChecks, AFaultEndsTheCountedLoopsAroundItAndAfterIt) {
  const Kernel nest{"nest", [](Span<u32> x, Val<u64> turns) {
                      Var<u32> sum(1);
                      for_(0, turns, [&](Val<u64> outer) { for_(outer, turns, [&](Val<u64> i) { sum += x[i]; }); });
                      for_(0, turns, [&](Val<u64>) { sum = sum * sum + 1; });
                      x[0] = sum;
                    }};
  stream().launch(nest, threads(1), counting(10), kForever);
  EXPECT_TRUE(faults({"read element 10"}));
}

TEST_P(BoundsChecks, OneInvocationsFaultEndsALoopWithABarrierForItsWholeGroup) {
  const Kernel meet{"meet", [](Span<u32> x, Val<u64> turns) {
                      for_(0, turns, [&](Val<u64>) {
                        x[local_id()] += 1;
                        barrier();
                      });
                    }};
  stream().launch(meet, groups(1), counting(255), kForever);
  EXPECT_TRUE(faults({"element 255"}));
}

TEST_P(BoundsChecks, AFaultEndsALoopWithASubgroupOperationForItsWholeSubgroup) {
  const Kernel vote{"vote",
                    [](Span<const u32> x, Span<u32> out) {
                      Var<u32> sum(0);
                      while_([&] { return subgroup_reduce(x[subgroup_lane()] + sum) != 1; }, [&] { sum += 2; });
                      out[global_id()] = sum;
                    },
                    {.group_size = {64}}};
  stream().launch(vote, groups(1), counting(1), counting(64));
  EXPECT_TRUE(faults({"(size 1)"}));
}

TEST_P(BoundsChecks, AFaultCannotMakeInvocationsDisagreeAboutALaterBarrier) {
  const Kernel later{"later", [](Span<u32> x, Val<u32> turns) {
                       Var<u32> count(0);
                       for_(0, turns, [&](Val<u32>) {
                         x[local_id()] += 1;
                         ++count;
                       });
                       if_(count == turns, [] { barrier(); });
                     }};
  stream().launch(later, groups(1), counting(255), 5);
  EXPECT_TRUE(faults({"element 255"}));
}

TEST_P(BoundsChecks, LongLoopsThatDoNotFaultTakeEveryTurn) {
  const Kernel count{"count", [](Span<const u32> x, Span<u32> out, Val<i32> begin, Val<i32> end, Val<i32> step) {
                       Var<u32> turns(0);
                       for_(begin, end, step, [&](Val<i32> i) { turns += x[i & 1] | 1; });
                       out[global_id()] = turns;
                     }};
  const auto turns = [&](i32 begin, i32 end, i32 step) {
    const Buffer<u32> out = stream().alloc<u32>(3);
    stream().launch(count, threads(3), counting(2), out, begin, end, step);
    return stream().read(out);
  };
  EXPECT_THAT(turns(0, 3072, 1), Each(3072));
  EXPECT_THAT(turns(5000, -5000, -3), Each(3334));
  EXPECT_THAT(turns(-0x7fff'ffff, 0x7fff'ffff, 1 << 20), Each(4096));
  EXPECT_THAT(turns(0, 5000, 0), Each(0));
  EXPECT_THAT(turns(5000, 0, 1), Each(0));
}

}  // namespace
}  // namespace reprise::test
