// What a driver's compiler was found to get wrong, kept apart from the seeds, which change with the generator.

#include <gmock/gmock.h>

#include <random>

#include "support/device_test.hpp"

namespace reprise::test {
namespace {

using testing::ElementsAre;

REPRISE_CONFORMANCE_SUITE(Miscompiled);

TEST_P(Miscompiled, ALoopBetweenTwoMarginsStopsAtTheSecond) {
  const Kernel inside{"inside",
                      [](Span<u32> x, Val<u32> any) {
                        const Val<u32> margin = any % 3;
                        for_(margin, 4 - margin, [&](Val<u32> i) {
                          if_(x[i] == 5, [] { break_(); });
                          x[i] = i;
                        });
                      },
                      {.bounds = Bounds::off}};
  const Buffer<u32> x = stream().upload<u32>({9, 9, 9, 9, 9});
  stream().launch(inside, threads(1), x, 1);
  EXPECT_THAT(stream().read(x), ElementsAre(9, 1, 2, 9, 9));
}

TEST_P(Miscompiled, SoDoesALoopThatCountsForItself) {
  const Kernel inside{"inside",
                      [](Span<u32> x, Val<u32> any) {
                        const Val<u32> margin = any % 3;
                        Var<u32> i(margin);
                        while_([&] { return i < 4 - margin; },
                               [&] {
                                 if_(x[i] == 5, [] { break_(); });
                                 x[i] = i;
                                 i += 1;
                               });
                      },
                      {.bounds = Bounds::off}};
  const Buffer<u32> x = stream().upload<u32>({9, 9, 9, 9, 9});
  stream().launch(inside, threads(1), x, 1);
  EXPECT_THAT(stream().read(x), ElementsAre(9, 1, 2, 9, 9));
}

TEST_P(Miscompiled, TheBitsOfATrueConditionAreTheLeastHalf) {
  const Kernel least{"least", [](Span<f32> out, Val<f32> x) { out[0] = cast<f32>(bit_cast<f16>(cast<u16>(x != 2))); }};
  const Buffer<f32> out = stream().alloc<f32>(1);
  stream().launch(least, threads(1), out, 1.0F);
  EXPECT_EQ(stream().read_value(out), 0x1p-24F);
}

TEST_P(Miscompiled, TheLowestBitOfAWideIdPicksItsRow) {
  const Kernel pick{
      "pick", [](Span<const u32> x, Span<u32> out) { out[global_id()] = x[cast<u32>(global_id<u64>()) % 2 * 3]; }};
  const Buffer<u32> out = stream().alloc<u32>(3);
  stream().launch(pick, threads(3), stream().upload<u32>({5, 0, 0, 7}), out);
  EXPECT_THAT(stream().read(out), ElementsAre(5, 7, 5));
}

TEST_P(Miscompiled, ALocalArrayOfOneArgumentHoldsIt) {
  const Kernel keep{"keep",
                    [](Span<i32> out, Val<u32> index, Val<i32> value) {
                      const Local<i32> kept(1);
                      kept[0] = value;
                      out[0] = kept[index];
                    },
                    {.bounds = Bounds::off}};
  const Buffer<i32> out = stream().alloc<i32>(1);
  stream().launch(keep, threads(1), out, 0, 42);
  EXPECT_EQ(stream().read_value(out), 42);
}

TEST_P(Miscompiled, ALoopWithAHugeStepTakesEachTurn) {
  const Kernel leap{"leap", [](Span<u32> sum, Val<u32> first) {
                      for_(first, 1'685'863'026, 0x6000'0000, [&](Val<u32> i) { sum[0] = sum[0] * 3 + i % 5; });
                    }};
  const Buffer<u32> sum = stream().upload({0U});
  stream().launch(leap, threads(1), sum, 1);
  EXPECT_EQ(stream().read_value(sum), 3 + 0x6000'0001 % 5);
}

TEST_P(Miscompiled, WideDivisionIsExactAtEveryMagnitude) {
  static constexpr u64 kLarge = 0xfedc'ba98'7654'3211;
  const Kernel divide{"divide", [](Span<const u64> a, Span<const u64> b, Span<u64> out) {
                        const Val<u32> i = global_id();
                        out[4 * i] = a[i] / b[i];
                        out[4 * i + 1] = a[i] % 99;
                        out[4 * i + 2] = a[i] / constant(kLarge);
                        out[4 * i + 3] = bit_cast<u64>(bit_cast<i64>(a[i]) / -7);
                      }};
  std::mt19937_64 random(1);
  std::vector<u64> a;
  std::vector<u64> b;
  std::vector<u64> expected;
  for (u32 pair = 0; pair < 64 * 64 * 4; ++pair) {
    const u64 divisor = (pair % 5 == 0 ? ~u64{0} << (pair % 61) : random() | u64{1} << 63U) >> (pair % 64);
    const u64 any = random() >> (pair / 64 % 64);
    const u64 dividend = pair % 3 == 0 ? any : any / divisor * divisor - pair % 2;
    a.push_back(dividend);
    b.push_back(divisor);
    expected.insert(expected.end(), {dividend / divisor, dividend % 99, dividend / kLarge,
                                     static_cast<u64>(static_cast<i64>(dividend) / -7)});
  }
  const Buffer<u64> out = stream().alloc<u64>(expected.size());
  stream().launch(divide, threads(a.size()), stream().upload(a), stream().upload(b), out);
  EXPECT_EQ(stream().read(out), expected);
}

}  // namespace
}  // namespace reprise::test
