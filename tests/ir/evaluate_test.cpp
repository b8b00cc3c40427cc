#include "ir/evaluate.hpp"

#include <gtest/gtest.h>

namespace reprise::ir {
namespace {

using Type = ScalarType;

TEST(Evaluate, RoundsAnIntegerToANarrowFloatOnlyOnce) {
  // Just past a tie, by less than an f64 can hold.
  const u64 past_tie = (u64{1} << 63U) + (u64{1} << 39U) + 1;
  EXPECT_EQ(float_value(evaluate({Op::cast, Type::f32, Type::u64}, past_tie), Type::f32), 0x1.000002p63);
  EXPECT_EQ(float_value(evaluate({Op::cast, Type::f32, Type::u64}, past_tie - 1), Type::f32), 0x1p63);
}

TEST(Evaluate, RoundsAFusedMultiplyAddOnlyOnce) {
  // 17 * 17 = 289 lies midway between two values of bf16, and the least addend decides.
  const auto fused = [](f64 addend) {
    const u64 factor = float_bits(17, Type::bf16);
    return float_value(evaluate({Op::fma, Type::bf16}, factor, factor, float_bits(addend, Type::bf16)), Type::bf16);
  };
  EXPECT_EQ(fused(0x1p-100), 290);
  EXPECT_EQ(fused(0), 288);
}

TEST(Evaluate, AnIdentityLeavesAnyValueAsItIs) {
  for (const Type type : {Type::i8, Type::u16, Type::i64, Type::f16, Type::f64}) {
    for (const Op op : {Op::add, Op::multiply, Op::min, Op::max}) {
      for (const u64 bits : {u64{0}, u64{5}, (u64{1} << (size_bits(type) - 1)) + 3}) {
        EXPECT_EQ(evaluate({op, type}, identity_of(op, type), bits), bits) << name_of(op) << " " << name_of(type);
      }
    }
  }
}

}  // namespace
}  // namespace reprise::ir
