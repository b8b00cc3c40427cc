#include <gtest/gtest.h>
#include <reprise/error.hpp>
#include <reprise/scalar.hpp>

#include <cmath>
#include <limits>

namespace reprise {
namespace {

TEST(Scalars, IntegerArithmeticIsExactOrAnError) {
  EXPECT_EQ((Scalar<i32>(-7) / 2).value(), -3);
  EXPECT_EQ((Scalar<i32>(-7) % 2).value(), -1);
  EXPECT_EQ(ceil_div(Scalar<i32>(-7), 2).value(), -3);
  EXPECT_EQ(ceil_div(Scalar<u64>(~u64{0}), 2).value(), u64{1} << 63U);
  EXPECT_EQ((Scalar<u64>(u64{1} << 40U) + Scalar<u32>(1)).value(), (u64{1} << 40U) + 1);
  EXPECT_THROW(Scalar<u32>(0) - 1, Error);
  EXPECT_THROW(Scalar<u64>(~u64{0}) * ~u64{0}, Error);
  EXPECT_THROW(Scalar<i64>(std::numeric_limits<i64>::min()) / -1, Error);
  EXPECT_THROW(Scalar<u8>(1) % 0, Error);
}

TEST(Scalars, ConversionsCheckTheirRangeAndAFloatNeverBecomesAnInteger) {
  EXPECT_EQ(Scalar<i8>(-128).value(), -128);
  EXPECT_THROW(Scalar<i8>(128), Error);
  EXPECT_THROW(Scalar<u64>(-1), Error);
  EXPECT_THROW((void)AnyScalar(2.0F).value<u32>(), Error);
  EXPECT_THROW((void)AnyScalar(1).value<bool>(), Error);
  EXPECT_EQ(Scalar<f32>(Scalar<u64>(3)).value(), 3.0F);
  static_assert(!std::is_convertible_v<f32, Scalar<u32>> && !std::is_convertible_v<f32, Count>);
}

TEST(Scalars, MinAndMaxGiveNaNIfEitherSideIsNaN) {
  EXPECT_TRUE(std::isnan(min(Scalar<f32>(1), NAN).value()));
  EXPECT_TRUE(std::isnan(max(NAN, Scalar<f32>(1)).value()));
  EXPECT_EQ(max(Scalar<f32>(-1), 0.5).value(), 0.5F);
}

TEST(Halves, EveryValueSurvivesTheRoundTripAndTiesGoToEven) {
  for (u32 bits = 0; bits < 0x7c00; ++bits) {
    f16 half{};
    half.bits = static_cast<u16>(bits);
    ASSERT_EQ(f16(static_cast<f32>(half)).bits, bits);
  }
  EXPECT_EQ(static_cast<f32>(f16(2049.0)), 2048);
  EXPECT_EQ(static_cast<f32>(f16(2051.0)), 2052);
  EXPECT_TRUE(std::isinf(static_cast<f32>(f16(65520.0))));
  EXPECT_EQ(static_cast<f32>(bf16(257.0)), 256);
}

}  // namespace
}  // namespace reprise
