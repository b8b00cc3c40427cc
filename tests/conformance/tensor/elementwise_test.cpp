#include <cmath>
#include <limits>
#include <sstream>

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();
constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();

REPRISE_TENSOR_SUITE(TensorValues);

TEST_P(TensorValues, ATensorHasTheShapeTypeAndElementsThatItWasGiven) {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(x.shape(), Shape(2, 3));
  EXPECT_EQ(x.shape(-1), 3);
  EXPECT_EQ(x.type(), ScalarType::f32);
  EXPECT_EQ(x.stream(), stream());
  EXPECT_THAT(x.to_vector<f32>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"4 elements", "(2, 2)", "3"}, [&] { (void)floats({1, 2, 3}, {2, 2}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"to_vector", "f32", "i32"}, [&] { (void)x.to_vector<i32>(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"item", "(2, 3)"}, [&] { (void)x.item<f32>(); }));
}

TEST_P(TensorValues, ZerosFullAndArangeNeedNoUpload) {
  const Tensor none = zeros(stream(), {2});
  const Tensor sevens = full(stream(), {2}, 7, ScalarType::u8);
  const Tensor down = arange(stream(), 5, -2, -3);
  const Tensor quarters = arange(stream(), 0, 1, 0.25);
  const Tensor truths = ones(stream(), {2}, ScalarType::boolean);
  EXPECT_THAT(none.to_vector<f32>(), ElementsAre(0, 0));
  EXPECT_THAT(sevens.to_vector<u8>(), ElementsAre(7, 7));
  EXPECT_THAT(down.to_vector<i32>(), ElementsAre(5, 2, -1));
  EXPECT_THAT(quarters.to_vector<f32>(), ElementsAre(0, 0.25, 0.5, 0.75));
  EXPECT_THAT(truths.to_vector<bool>(), ElementsAre(true, true));
  EXPECT_EQ(arange(stream(), 3, 3).size(), 0U);
}

TEST_P(TensorValues, ArangeGivesExactIntegersOrRefuses) {
  EXPECT_THAT(arange(stream(), 254, 256, 1, ScalarType::u8).to_vector<u8>(), ElementsAre(254, 255));
  EXPECT_THAT(arange(stream(), 1, -1, -1, ScalarType::u8).to_vector<u8>(), ElementsAre(1, 0));
  EXPECT_THAT(arange(stream(), 1e9, 1e9 + 1.5, 1.0, ScalarType::i64).to_vector<i64>(),
              ElementsAre(1'000'000'000, 1'000'000'001));
  EXPECT_THAT(arange(stream(), 1.0, -0.5, -1.0, ScalarType::i32).to_vector<i32>(), ElementsAre(1, 0));
  const auto refused = [&](const char* words, const AnyScalar& begin, const AnyScalar& end, const AnyScalar& step) {
    return fails_with(ErrorCode::invalid_argument, {"arange", words},
                      [&] { arange(stream(), begin, end, step, ScalarType::u8); });
  };
  EXPECT_TRUE(refused("u8, received 299", 0, 300, 1));
  EXPECT_TRUE(refused("u8, received 299", 0.0, 300.0, 1.0));
  EXPECT_TRUE(refused("u8, received -1", -1, 2, 1));
  EXPECT_TRUE(refused("0.25", 0, 1, 0.25));
  EXPECT_TRUE(refused("inf", 0, 1, kInfinity));
  EXPECT_TRUE(refused("NaN", 0, kNan, 1));
}

TEST_P(TensorValues, ShapesThatNoTensorCanHaveAreRefused) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"negative", "(2, -1)"}, [&] { zeros(stream(), {2, -1}); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"2^48"}, [&] { zeros(stream(), {i64{1} << 40, i64{1} << 40}); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"largest buffer"}, [&] { zeros(stream(), {i64{1} << 46}); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"axes", "8"}, [&] { zeros(stream(), std::vector<int>(9, 1)); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"step"}, [&] { arange(stream(), 0, 1, 0); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"arange"}, [&] { arange(stream(), kInfinity); }));
}

TEST_P(TensorValues, RandomNumbersFollowFromTheirSeed) {
  const Tensor x = random_normal(stream(), {40, 50}, 7);
  EXPECT_NEAR(mean(x).item<f32>(), 0, 0.1);
  EXPECT_NEAR(var(x).item<f32>(), 1, 0.1);
  EXPECT_EQ(random_normal(stream(), {40, 50}, 7).to_vector<f32>(), x.to_vector<f32>());
  EXPECT_NE(random_normal(stream(), {40, 50}, 8).to_vector<f32>(), x.to_vector<f32>());
  EXPECT_NEAR(mean(random_uniform(stream(), {2000})).item<f32>(), 0.5, 0.05);
}

TEST_P(TensorValues, OperandsAreBroadcastFromTheirLastAxis) {
  const Tensor sum = integers({10, 20}, {2, 1}) + integers({1, 2, 3});
  EXPECT_EQ(sum.shape(), Shape(2, 3));
  EXPECT_THAT(sum.to_vector<i32>(), ElementsAre(11, 12, 13, 21, 22, 23));
}

TEST_P(TensorValues, AShapeErrorIsThrownByItsCallAndHarmsNothingPending) {
  const Tensor x = counting({2, 3});
  const Tensor y = counting({4});
  const Tensor pending = x + 1;
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"multiply", "(2, 3) and (4)"}, [&] { (void)(pending * y); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"exp", "empty handle"}, [] { exp(Tensor()); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"add", "only numbers"}, [] { add(1, 2); }));
  EXPECT_THAT(pending.to_vector<i32>(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_P(TensorValues, TypesArePromotedByKindAndNumbersTakeTheTensors) {
  using enum ScalarType;
  const auto of = [&](ScalarType type) { return zeros(stream(), {1}, type); };
  EXPECT_EQ((of(i8) + of(u8)).type(), i16);
  EXPECT_EQ((of(i64) + of(f16)).type(), f16);
  EXPECT_EQ((of(f16) + of(bf16)).type(), f32);
  EXPECT_EQ((of(boolean) + of(u16)).type(), u16);
  EXPECT_EQ((of(bf16) * 2.0).type(), bf16);
  EXPECT_EQ((of(u8) + 1).type(), u8);
  EXPECT_EQ((of(u8) + 1.5).type(), f32);
  EXPECT_EQ((of(i32) / of(i32)).type(), f32);
  EXPECT_EQ((of(f32) < 1).type(), boolean);
  EXPECT_EQ(where(of(boolean), 1, 2).type(), i32);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"add", "u8", "300"}, [&] { (void)(of(u8) + 300); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"i8 and u64"}, [&] { (void)(of(i8) + of(u64)); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"bitwise_and", "f32"}, [&] { (void)(of(f32) & 1); }));
}

TEST_P(TensorValues, DivisionAndRemaindersRoundAsInNumPy) {
  const Tensor a = integers({7, -7, 7, -7, 5});
  const Tensor b = integers({2, 2, -2, -2, 0});
  EXPECT_THAT(floor_divide(a, b).to_vector<i32>(), ElementsAre(3, -4, -4, 3, 0));
  EXPECT_THAT((a % b).to_vector<i32>(), ElementsAre(1, 1, -1, -1, 0));
  EXPECT_THAT(fmod(a, b).to_vector<i32>(), ElementsAre(1, -1, 1, -1, 0));
  EXPECT_TRUE(is_near(floor_divide(floats({1, -7.5, 1}), floats({0.1F, 2, 0})), {9, -4, kInfinity}));
  EXPECT_TRUE(is_near(copysign(1, floor_divide(floats({-1, 0}), -2)), {1, -1}));
  EXPECT_TRUE(is_near(floats({-7.5, 7.5}) % 2, {0.5, 1.5}));
  EXPECT_THAT(pow(integers({3, -2, 2, -1, 0}), integers({4, 3, -1, -3, 0})).to_vector<i32>(),
              ElementsAre(81, -8, 0, -1, 1));
}

TEST_P(TensorValues, ComparisonsLogicAndWhereWorkTogether) {
  const Tensor x = floats({-1, 0, 2, kNan});
  EXPECT_THAT(((x > 0) | isnan(x)).to_vector<bool>(), ElementsAre(false, false, true, true));
  EXPECT_THAT(logical_and(x, !(x == 2)).to_vector<bool>(), ElementsAre(true, false, false, true));
  EXPECT_TRUE(is_near(where(x >= 0, x, 9), {9, 0, 2, 9}));
  EXPECT_TRUE(is_near(clip(x, -0.5, 1), {-0.5, 0, 1, kNan}));
  EXPECT_TRUE(is_near(sign(x), {-1, 0, 1, kNan}));
  EXPECT_THAT(cast<i8>(x * 100).to_vector<i8>(), ElementsAre(-100, 0, 127, 0));
}

TEST_P(TensorValues, ActivationsHaveTheirLimits) {
  const Tensor x = floats({-200, -1, 0, 1, 200});
  EXPECT_TRUE(is_near(sigmoid(x), {0, 0.26894142, 0.5, 0.73105858, 1}));
  EXPECT_TRUE(is_near(silu(x), {0, -0.26894142, 0, 0.73105858, 200}));
  EXPECT_TRUE(is_near(gelu(x), {0, -0.15865525, 0, 0.84134475, 200}));
  EXPECT_TRUE(is_near(relu(x), {0, 0, 0, 1, 200}));
}

TEST_P(TensorValues, EachOpRoundsToItsTypeEvenWhenFused) {
  const Tensor x = cast<bf16>(floats({256}));
  EXPECT_EQ((x + 1 + 1).item<f32>(), 256);
}

TEST_P(TensorValues, TensorsOfRankZeroAndEmptyOnesWork) {
  const Tensor one = floats({3}, {});
  EXPECT_EQ((one * one + sum(one)).item<f32>(), 12);
  const Tensor none = zeros(stream(), {0, 3});
  EXPECT_EQ((none + one).shape(), Shape(0, 3));
  EXPECT_TRUE(exp(none).transpose().to_vector<f32>().empty());
  EXPECT_THAT(sum(none, 0).to_vector<f32>(), ElementsAre(0, 0, 0));
  EXPECT_THAT(matmul(none.transpose(), none).to_vector<f32>(), testing::AllOf(testing::SizeIs(9), testing::Each(0)));
  EXPECT_TRUE(std::isnan(mean(none).item<f32>()));
  for (const Tensor& result : {softmax(none), softmax(none, 0), rms_norm(none), sort(none), cumsum(none), max(none, 1),
                               argmax(none, 1), concat({none, none}), none.slice(1, {1}).reshape({0})}) {
    EXPECT_EQ(result.buffer().size(), 0U);
  }
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"max", "(0, 3)"}, [&] { max(none); }));
}

TEST_P(TensorValues, PrintingAlignsColumnsAndLeavesOutTheMiddleOfLongAxes) {
  std::ostringstream text;
  text << floats({1, -2.5, 30, 4}, {2, 2});
  EXPECT_EQ(text.str(), "[[   1 -2.5]\n [  30    4]]");
  EXPECT_EQ(to_string(counting({2000})), "[   0    1    2 ... 1997 1998 1999]");
  EXPECT_EQ(to_string(counting({}) == 0), "true");
}

}  // namespace
}  // namespace reprise::test
