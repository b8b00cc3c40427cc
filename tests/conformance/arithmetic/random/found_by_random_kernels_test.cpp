// What a driver's compiler was found to get wrong, kept apart from the seeds, which change with the generator.

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace reprise::test
